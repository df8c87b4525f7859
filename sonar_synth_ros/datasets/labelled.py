"""Reads a labelled data set, in whichever format it has."""

import logging
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import get_args
from urllib.parse import unquote
from xml.etree.ElementTree import ParseError

from ..errors import SonarError
from ..settings.options import GeometryOptions, LabelFormat
from ..sonar import Annotation, Ping, PingBuilder
from ..sonar.pictures import (
    PICTURE_FOLDERS,
    PICTURE_SUFFIXES,
    list_pictures,
    picture_shape,
    read_picture,
)
from ..system.names import nearest, normalised_name
from ..system.paths import files_in, find_entry
from ..system.reading import MAX_TEXT, read_bytes
from . import yolo_sets
from .coco import Record, is_coco, read_coco
from .label_files import MAX_OBJECTS, check_stated_size, read_mask, read_voc, read_yolo
from .label_tools import is_cvat, read_cvat, read_labelme

_Reader = Callable[[Path, tuple[int, int]], list[Annotation]]
_log = logging.getLogger(__name__)
_SPELLINGS = {"tire": "tyre"}
# A class is suggested for a misspelt one if difflib rates their similarity at least this high.
_MIN_SIMILARITY = 0.8
# A YOLO set's class names are sought in this many folders, from that of its labels upward.
_NAME_SEARCH_DEPTH = 4
# For each format with a file per picture: its suffixes, and its folders within the set's root.
_PER_PICTURE = {
    "voc": ((".xml",), ("boxes", "Annotations", "annotations", "labels", ".")),
    "yolo": ((".txt",), ("labels", ".")),
    "labelme": ((".json",), ("labels", "annotations", ".")),
    "masks": (PICTURE_SUFFIXES, ("masks",)),
}
# For each format with one file for all pictures: its suffix, its test and its reader.
_PER_SET = {"coco": (".json", is_coco, read_coco), "cvat": (".xml", is_cvat, read_cvat)}


@dataclass(frozen=True)
class LabelledFrame:
    """A picture file and the true objects in it."""

    path: Path
    annotations: list[Annotation]
    geometry: GeometryOptions | None = None
    """The picture's geometry, if the labels state it."""

    def ping(self, build: PingBuilder) -> Ping:
        """Reads the picture as a ping, with its stated geometry or else through `build`."""
        image = read_picture(self.path)
        return (PingBuilder(self.geometry) if self.geometry else build)(image)


def class_name(label: str, renames: Mapping[str, str] | None = None) -> str:
    """Returns a label's class in its standard spelling, after applying `renames`.

    Names are compared without regard to case. The key `*` renames every class that is not listed.
    """
    known = {normalised_name(old): new for old, new in (renames or {}).items()}
    name = normalised_name(known.get(normalised_name(label), known.get("*", label)))
    return _SPELLINGS.get(name, name)


@contextmanager
def _errors_naming(path: Path) -> Iterator[None]:
    """Turns a parsing error within the block into a `SonarError` that names this file."""
    try:
        yield
    except KeyError as error:
        raise SonarError(f"{path}: {error} is missing") from None
    except (ValueError, TypeError, LookupError, AttributeError, ParseError, SonarError) as error:
        is_named = str(error).startswith(str(path))
        raise SonarError(str(error) if is_named else f"{path}: {error}") from None


def _coco_frame(path: Path, image: Record, objects: list[Annotation]) -> LabelledFrame:
    """Finds the picture of a COCO image record from the file at `path`, and checks its size."""
    name, above = str(image["file_name"]).replace("\\", "/"), path.resolve().parent.parent
    # The pictures of annotations/instances_val.json, for example, are in val or images/val.
    split = path.stem.rpartition("_")[2]
    folders = [find_entry(path.parent, each) for each in (".", "images")]
    folders += [find_entry(above, each) for each in ("images", split, f"images/{split}")]
    # A name may start with folders of the machine or the server that it was labelled on.
    parts = unquote(name).strip("/").split("/")
    tails = name, *("/".join(parts[start:]) for start in range(len(parts)))
    pictures = (find_entry(folder, tail) for tail in tails for folder in folders)
    if (picture := next(filter(Path.is_file, pictures), None)) is None:
        raise ValueError(f"its picture {name} is missing")
    if objects:
        with _errors_naming(picture):
            check_stated_size(image.get("width"), image.get("height"), picture_shape(picture))
    stated = image.get("sonar")
    return LabelledFrame(picture, objects, GeometryOptions(**stated) if stated else None)


def _per_set_frames(source: Path, kind: str) -> list[LabelledFrame]:
    """Reads a format that has one file for all pictures. Without that file it returns no frames."""
    suffix, is_of_kind, read = _PER_SET[kind]
    file_format = "cvat" if source.suffix.lower() == ".xml" else "coco"
    files = [source] if source.is_file() and file_format == kind else []
    for folder in (source, find_entry(source, "annotations")):
        files = files or list(filter(is_of_kind, files_in(folder, (suffix,))))
    if len(files) > 1:
        names = ", ".join(str(path.relative_to(source)) for path in files)
        raise SonarError(f"{source} holds several {kind.upper()} files: name one of {names}")
    for path in files:
        with _errors_naming(path):
            return [_coco_frame(path, *each) for each in read(path)]
    return []


def _paired(pictures: list[Path], files: list[Path]) -> list[Path | None]:
    """Returns each picture's label file, matched by stem, or None where it has none."""
    by_stem = {normalised_name(path.stem): path for path in files} | {
        path.stem: path for path in files
    }
    return [by_stem.get(each.stem) or by_stem.get(normalised_name(each.stem)) for each in pictures]


def _per_picture_frames(source: Path, kind: str) -> list[LabelledFrame]:
    """Reads a format that has a file for each picture. Without such files it returns no frames."""
    pictures = list_pictures(source)
    beside = pictures[0].parent.resolve()
    root = beside.parent if beside.name.lower() in PICTURE_FOLDERS else beside
    suffixes, names = _PER_PICTURE[kind]
    # This folder serves the layout in which images/val lies beside labels/val.
    split = find_entry(root.parent.parent, f"{names[0]}/{root.name}")
    for folder in (*(find_entry(root, name) for name in names), beside, split):
        if kind == "masks" and folder == beside:
            continue
        files = _paired(pictures, files_in(folder, suffixes))
        first = next(filter(None, files), None)
        # Other programs keep JSON beside pictures too.
        if first and (kind != "labelme" or b'"shapes"' in read_bytes(first, MAX_TEXT)):
            break
    else:
        return []
    readers: dict[str, _Reader] = {"voc": read_voc, "labelme": read_labelme, "masks": read_mask}
    if kind in readers:
        return _read_pairs(pictures, files, readers[kind])
    with _errors_naming(root):
        classes = yolo_sets.find_class_names([folder, root, *root.parents][:_NAME_SEARCH_DEPTH])
    return _read_pairs(pictures, files, partial(read_yolo, names=classes))


def _split_frames(path: Path, split: str) -> list[LabelledFrame]:
    """Reads one split of the YOLO set that the `data.yaml` at `path` describes."""
    with _errors_naming(path):
        pictures, names = yolo_sets.split_pictures(path, split), yolo_sets.read_class_names(path)
    _log.warning("%s: reading `%s`, a split of %d pictures", path, split, len(pictures))
    files = list(map(yolo_sets.label_file, pictures))
    return _read_pairs(pictures, files, partial(read_yolo, names=names))


def _read_pairs(
    pictures: list[Path], files: list[Path | None], parse: _Reader
) -> list[LabelledFrame]:
    """Parses each picture's label file. A picture without one counts as empty."""
    if unlabelled := [each for each, path in zip(pictures, files, strict=True) if path is None]:
        text = "%d pictures have no label file and count as empty, such as %s"
        _log.warning(text, len(unlabelled), unlabelled[0].name)

    def read(picture: Path, path: Path | None) -> LabelledFrame:
        if path is None:
            return LabelledFrame(picture, [])
        with _errors_naming(picture):
            shape = picture_shape(picture)
        with _errors_naming(path):
            return LabelledFrame(picture, parse(path, shape))

    return list(map(read, pictures, files))


def _cleaned(frame: LabelledFrame, renames: Mapping[str, str] | None) -> Iterator[Annotation]:
    """Yields a frame's objects with classes renamed, corners in order and empty boxes left out."""
    if len(frame.annotations) > MAX_OBJECTS:
        raise SonarError(f"{frame.path} has over {MAX_OBJECTS} labelled objects")
    for annotation in frame.annotations:
        x0, y0, x1, y1 = box = annotation.box
        if x0 == x1 or y0 == y1 or not math.isfinite(x0 + y0 + x1 + y1):
            _log.warning("%s: a box with no area is left out: %s", frame.path.name, box)
            continue
        if x0 > x1 or y0 > y1:
            _log.warning("%s: swapped corners are put in order: %s", frame.path.name, box)
        box = min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)
        yield replace(annotation, label=class_name(annotation.label, renames), box=box)


def _check_renames(renames: Mapping[str, str], labels: Iterable[str]) -> None:
    """Warns of a class to rename that looks like a misspelling of one in the labels.

    One map may serve several sets, so a class that this set lacks is not an error.
    """
    present = set(map(normalised_name, labels))
    unmapped = present - set(map(normalised_name, renames))
    for old in renames:
        if normalised_name(old) not in present and (
            meant := nearest(old, unmapped, _MIN_SIMILARITY)
        ):
            _log.warning("the labels have no class %s to rename: did you mean %s?", old, meant)


def _frames_in_format(source: Path, kind: str, split: str) -> list[LabelledFrame]:
    if description := yolo_sets.find_data_yaml(source):
        return _split_frames(description, split) if kind == "yolo" else []
    return _per_set_frames(source, kind) if kind in _PER_SET else _per_picture_frames(source, kind)


def read_labelled(
    source: Path,
    *,
    label_format: str = "auto",
    renames: Mapping[str, str] | None = None,
    split: str = "val",
) -> list[LabelledFrame]:
    """Returns the pictures of a labelled data set, each with its objects.

    `source` is a folder, a COCO or CVAT file, or a `data.yaml`. The format `auto` takes the first
    format that it holds. `renames` maps old class names to new ones, and `split` chooses within a
    `data.yaml`. It raises `SonarError` if the labels are missing or invalid.
    """
    if not source.exists():
        raise SonarError(f"there is no file or folder {source}")
    kinds = get_args(LabelFormat)[1:] if label_format == "auto" else (label_format,)
    for kind in kinds:
        if frames := _frames_in_format(source, kind, split):
            _check_renames(renames or {}, (a.label for each in frames for a in each.annotations))
            return [replace(frame, annotations=list(_cleaned(frame, renames))) for frame in frames]
    raise SonarError(f"{source} holds no labels ({', '.join(kinds)}) that match its pictures")
