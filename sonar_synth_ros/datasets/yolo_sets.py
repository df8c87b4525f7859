"""Data sets that a `data.yaml` describes, as Ultralytics and Roboflow write them."""

from pathlib import Path

from ..errors import SonarError
from ..sonar.pictures import PICTURE_SUFFIXES, list_pictures
from ..system.paths import files_in, find_entry
from ..system.reading import read_text, read_yaml

_DESCRIPTIONS = "data.yaml", "data.yml", "dataset.yaml"


def description_of(source: Path) -> Path | None:
    """Returns the YAML file that `source` is, or that it holds in place of pictures."""
    if source.is_file():
        return source if source.suffix.lower() in (".yaml", ".yml") else None
    try:
        list_pictures(source)
    except SonarError:
        return next(filter(Path.is_file, (find_entry(source, n) for n in _DESCRIPTIONS)), None)
    return None


def _located(entry: str, roots: list[Path]) -> Path:
    """A path may be another machine's, or start above the set, so its leading parts are dropped."""
    parts = Path(entry.strip().replace("\\", "/")).parts
    tails = (str(Path(*parts[start:])) for start in range(len(parts)))
    places = (find_entry(root, tail) for tail in tails for root in roots)
    if (found := next(filter(Path.exists, places), None)) is None:
        raise SonarError(f"{entry} is not in {roots[-1]}")
    return found


def split_pictures(description: Path, split: str) -> list[Path]:
    """Returns the pictures of `train` or `val`, which names folders or lists of pictures."""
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
    """It lies where the picture does, with `labels` for the last `images`; or else beside it."""
    parts = list(picture.with_suffix(".txt").parts)
    for index in [n for n, part in enumerate(parts) if part.lower() == "images"][-1:]:
        parts[index] = "labels"
    places = find_entry(Path(), str(Path(*parts))), picture.with_suffix(".txt")
    return next(filter(Path.is_file, places), None)
