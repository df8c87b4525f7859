"""Labelled folders, in whichever format they hold."""

from __future__ import annotations

import itertools
import logging
import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import ParseError

from ..errors import SonarError
from ..names import nearest, plain_name
from ..options import LABEL_FORMATS, GeometryOptions
from ..sonar import Annotation, Ping, PingBuilder
from .coco import Record, is_coco, read_coco
from .files import files_in, find_entry
from .label_files import MAX_OBJECTS, check_stated_size, read_mask, read_voc, read_yolo, yolo_names
from .pictures import PICTURE_FOLDERS, PICTURE_SUFFIXES, list_pictures, picture_shape, read_picture

_log = logging.getLogger(__name__)
_SPELLINGS = {"tire": "tyre"}
# Each format's suffixes, and the folders that hold its files, from the data set's root.
_PLACES = {
    "voc": ((".xml",), ("boxes", "Annotations", "annotations", "labels", ".")),
    "yolo": ((".txt",), ("labels", ".")),
    "masks": (PICTURE_SUFFIXES, ("masks",)),
}


@dataclass(frozen=True)
class LabelledFrame:
    path: Path
    annotations: list[Annotation]
    geometry: GeometryOptions | None = None
    """Where the labels state it."""

    def ping(self, build: PingBuilder) -> Ping:
        image = read_picture(self.path)
        return (PingBuilder(self.geometry) if self.geometry else build)(image)


def class_name(label: str, renames: Mapping[str, str] | None = None) -> str:
    """Names are compared without regard to case. `*` renames every class not listed."""
    known = {plain_name(old): new for old, new in (renames or {}).items()}
    name = plain_name(known.get(plain_name(label), known.get("*", label)))
    return _SPELLINGS.get(name, name)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise SonarError(f"{path}: {error} is missing") from None
    except (ValueError, TypeError, LookupError, AttributeError, ParseError, SonarError) as error:
        is_named = str(error).startswith(str(path))
        raise SonarError(str(error) if is_named else f"{path}: {error}") from None


def _coco_frame(path: Path, image: Record, objects: list[Annotation]) -> LabelledFrame:
    name, above = str(image["file_name"]).replace("\\", "/"), path.resolve().parent.parent
    # As in annotations/instances_val.json, whose pictures are in val or images/val.
    split = path.stem.rpartition("_")[2]
    places = itertools.chain(
        ((path.parent, each) for each in (".", "images")),
        ((above, each) for each in ("images", split, f"images/{split}")),
    )
    pictures = (find_entry(find_entry(folder, inside), name) for folder, inside in places)
    if (picture := next(filter(Path.is_file, pictures), None)) is None:
        raise ValueError(f"its picture {name} is missing")
    if objects:
        with _blaming(picture):
            check_stated_size(image.get("width"), image.get("height"), picture_shape(picture))
    stated = image.get("sonar")
    return LabelledFrame(picture, objects, GeometryOptions.of(stated) if stated else None)


def _coco_frames(source: Path) -> list[LabelledFrame]:
    files = [source] * source.is_file()
    for folder in (source, find_entry(source, "annotations")):
        files = files or list(filter(is_coco, files_in(folder, (".json",))))
    if len(files) > 1:
        names = ", ".join(str(path.relative_to(source)) for path in files)
        raise SonarError(f"{source} holds several COCO files: name one of {names}")
    for path in files:
        with _blaming(path):
            return [_coco_frame(path, *each) for each in read_coco(path)]
    return []


def _paired(pictures: list[Path], files: list[Path]) -> list[Path | None]:
    by_stem = {plain_name(path.stem): path for path in files} | {path.stem: path for path in files}
    return [by_stem.get(each.stem) or by_stem.get(plain_name(each.stem)) for each in pictures]


def _paired_frames(source: Path, kind: str) -> list[LabelledFrame]:
    pictures = list_pictures(source)
    beside = pictures[0].parent.resolve()
    root = beside.parent if beside.name.lower() in PICTURE_FOLDERS else beside
    suffixes, names = _PLACES[kind]
    # The last place serves the layout images/val beside labels/val.
    split = find_entry(root.parent.parent, f"{names[0]}/{root.name}")
    for folder in (*(find_entry(root, name) for name in names), beside, split):
        if kind == "masks" and folder == beside:
            continue
        if any(files := _paired(pictures, files_in(folder, suffixes))):
            break
    else:
        return []
    if unlabelled := [each for each, path in zip(pictures, files, strict=True) if path is None]:
        _log.warning(
            "%d pictures have no label file and count as empty, such as %s",
            *(len(unlabelled), unlabelled[0].name),
        )
    with _blaming(root):
        classes = yolo_names([folder, root, *root.parents][:4]) if kind == "yolo" else None
    parse = {"voc": read_voc, "yolo": partial(read_yolo, names=classes), "masks": read_mask}[kind]

    def read(picture: Path, path: Path | None) -> LabelledFrame:
        if path is None:
            return LabelledFrame(picture, [])
        with _blaming(picture):
            shape = picture_shape(picture)
        with _blaming(path):
            return LabelledFrame(picture, parse(path, shape))  # type: ignore[operator]

    return list(map(read, pictures, files))


def _mended(frame: LabelledFrame, renames: Mapping[str, str] | None) -> Iterator[Annotation]:
    if len(frame.annotations) > MAX_OBJECTS:
        raise SonarError(f"{frame.path} has over {MAX_OBJECTS} labelled objects")
    for annotation in frame.annotations:
        x0, y0, x1, y1 = annotation.box
        if x0 == x1 or y0 == y1 or not math.isfinite(x0 + y0 + x1 + y1):
            _log.warning("%s: a box with no area is left out: %s", frame.path.name, annotation.box)
            continue
        if x0 > x1 or y0 > y1:
            _log.warning(
                "%s: swapped corners are put in order: %s", frame.path.name, annotation.box
            )
        box = min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)
        yield replace(annotation, label=class_name(annotation.label, renames), box=box)


def check_renames(renames: Mapping[str, str], labels: Iterable[str]) -> None:
    """One map may serve several sets, so a class that this one lacks is no error."""
    present = set(map(plain_name, labels))
    unmapped = present - set(map(plain_name, renames))
    for old in renames:
        if plain_name(old) not in present and (meant := nearest(old, unmapped, 0.8)):
            _log.warning("the labels have no class %s to rename: did you mean %s?", old, meant)


def read_labelled(
    source: Path, *, label_format: str = "auto", renames: Mapping[str, str] | None = None
) -> list[LabelledFrame]:
    """`auto` takes the first format that the folder holds."""
    if not source.exists():
        raise SonarError(f"there is no file or folder {source}")
    kinds = LABEL_FORMATS if label_format == "auto" else (label_format,)
    for kind in kinds:
        if frames := _coco_frames(source) if kind == "coco" else _paired_frames(source, kind):
            check_renames(renames or {}, (a.label for each in frames for a in each.annotations))
            return [replace(frame, annotations=list(_mended(frame, renames))) for frame in frames]
    raise SonarError(f"{source} holds no labels ({', '.join(kinds)}) that match its pictures")
