"""Finds the class names, pictures and labels of Ultralytics' and Roboflow's YOLO data sets."""

from pathlib import Path

from ..errors import SonarError
from ..sonar.pictures import PICTURE_SUFFIXES, list_pictures
from ..system.paths import files_in, find_entry
from ..system.reading import MAX_SETTINGS, read_text, read_yaml

_YAML_NAMES = "data.yaml", "data.yml", "dataset.yaml"
_NAME_LISTS = "classes.txt", *_YAML_NAMES, "obj.names"


def read_class_names(path: Path) -> dict[int, str]:
    """Returns class names by index, from a text file's lines or a YAML file's `names`."""
    if path.suffix.lower() in (".txt", ".names"):
        names = read_text(path, MAX_SETTINGS).strip().splitlines()
    else:
        described = read_yaml(path)
        names = described.get("names", []) if isinstance(described, dict) else []
    names = [names] if isinstance(names, str) else names
    if not names:
        raise SonarError(f"{path} has no names of classes")
    pairs = names.items() if isinstance(names, dict) else enumerate(names)
    return {int(index): str(name) for index, name in pairs if isinstance(name, (str, int))}


def find_class_names(folders: list[Path]) -> dict[int, str] | None:
    """Returns the class names of the first list of them in these folders, or None."""
    paths = (find_entry(folder, name) for folder in folders for name in _NAME_LISTS)
    return next((read_class_names(path) for path in paths if path.is_file()), None)


def find_data_yaml(source: Path) -> Path | None:
    """Returns the YAML file that `source` is, or that it holds in place of pictures, or None."""
    if source.is_file():
        return source if source.suffix.lower() in (".yaml", ".yml") else None
    try:
        list_pictures(source)
    except SonarError:
        return next(filter(Path.is_file, (find_entry(source, n) for n in _YAML_NAMES)), None)
    return None


def _located(entry: str, roots: list[Path]) -> Path:
    """Finds a path that a data set lists, under one of `roots`.

    The path may be another machine's, or start above the set, so its leading parts are dropped
    until it exists.
    """
    parts = Path(entry.strip().replace("\\", "/")).parts
    tails = (str(Path(*parts[start:])) for start in range(len(parts)))
    paths = (find_entry(root, tail) for tail in tails for root in roots)
    if (found := next(filter(Path.exists, paths), None)) is None:
        raise SonarError(f"{entry} is not in {roots[-1]}")
    return found


def split_pictures(description: Path, split: str) -> list[Path]:
    """Returns the pictures of the split `train` or `val` of a `data.yaml`.

    A split names folders, or text files that list pictures.
    """
    values = read_yaml(description)
    if not isinstance(values, dict) or not values.get(split):
        raise SonarError(f"{description} names no {split} split")
    roots = [description.parent / str(values.get("path") or "."), description.parent]
    pictures = []
    for entry in values[split] if isinstance(values[split], list) else [values[split]]:
        place = _located(str(entry), roots)
        if place.is_dir():
            pictures += files_in(place, PICTURE_SUFFIXES) or list_pictures(place)
        else:
            lines = filter(str.strip, read_text(place).splitlines())
            pictures += [_located(line, [place.parent, *roots]) for line in lines]
    return pictures


def label_file(picture: Path) -> Path | None:
    """Returns a picture's label file, or None if it has none.

    The file is at the picture's path with `labels` for the last `images`, or else beside it.
    """
    parts = list(picture.with_suffix(".txt").parts)
    if indices := [index for index, part in enumerate(parts) if part.lower() == "images"]:
        parts[indices[-1]] = "labels"
    paths = find_entry(Path(), str(Path(*parts))), picture.with_suffix(".txt")
    return next(filter(Path.is_file, paths), None)
