"""Labelled folders, in whichever format they hold."""

from __future__ import annotations

import logging
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from xml.etree.ElementTree import ParseError

import yaml

from ..errors import SonarError
from ..options import LABEL_FORMATS, GeometryOptions
from ..sonar import Annotation, Ping, PingBuilder
from .coco import read_coco
from .files import files_in
from .label_files import read_mask, read_voc, read_yolo, yolo_names
from .pictures import PICTURE_SUFFIXES, list_pictures, picture_shape, read_picture

_log = logging.getLogger(__name__)
_SPELLINGS = {"tire": "tyre"}
# Each format's suffixes, and the folders that hold its files, from the data set's root.
_PLACES = {
    "voc": ((".xml",), ("boxes", "Annotations", "annotations", "labels", "images", ".")),
    "yolo": ((".txt",), ("labels", "images", ".")),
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
    known = {old.casefold(): new for old, new in (renames or {}).items()}
    name = known.get(label.casefold(), known.get("*", label)).casefold()
    return _SPELLINGS.get(name, name)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise SonarError(f"{path}: {error} is missing") from None
    except (ValueError, TypeError, ParseError, yaml.YAMLError, SonarError) as error:
        raise SonarError(f"{path}: {str(error).removeprefix(f'{path}: ')}") from None


def _coco_frames(source: Path) -> list[LabelledFrame]:
    candidates = [source] if source.is_file() else files_in(source, (".json",))
    files = [path for path in candidates if path == source or b'"images"' in path.read_bytes()]
    if len(files) > 1:
        raise SonarError(
            f"{source} holds several COCO files: name one of {[f.name for f in files]}"
        )
    frames = []
    for path in files:
        with _blaming(path):
            for name, objects, geometry in read_coco(path):
                places = (path.parent, path.parent / "images", path.parent.parent / "images")
                picture = next((p / name for p in places if (p / name).is_file()), None)
                if picture is None:
                    raise ValueError(f"its picture {name} is missing")
                stated = GeometryOptions(**geometry) if geometry else None
                frames.append(LabelledFrame(picture, objects, stated))
    return frames


def _paired_frames(source: Path, kind: str) -> list[LabelledFrame]:
    pictures = list_pictures(source)
    beside = pictures[0].parent.resolve()
    root = beside.parent if beside.name in ("images", "JPEGImages") else beside
    suffixes, names = _PLACES[kind]
    # The last place serves the layout images/val beside labels/val.
    folders = [*(root / name for name in names), root.parent.parent / names[0] / root.name]
    for folder in folders:
        files = {path.stem: path for path in files_in(folder, suffixes)}
        if unlabelled := [picture for picture in pictures if picture.stem not in files]:
            if len(unlabelled) == len(pictures):
                continue
            _log.warning(
                "%d pictures have no label file and count as empty, such as %s",
                *(len(unlabelled), unlabelled[0].name),
            )
        break
    else:
        return []
    with _blaming(root):
        classes = yolo_names([folder, root, *root.parents][:4]) if kind == "yolo" else {}

    def read(picture: Path) -> list[Annotation]:
        if (path := files.get(picture.stem)) is None:
            return []
        with _blaming(picture):
            shape = picture_shape(picture)
        with _blaming(path):
            if kind == "voc":
                return read_voc(path)
            return read_yolo(path, shape, classes) if kind == "yolo" else read_mask(path, shape)

    return [LabelledFrame(picture, read(picture)) for picture in pictures]


def _mended(frame: LabelledFrame, renames: Mapping[str, str] | None) -> Iterator[Annotation]:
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


def read_labelled(
    source: Path, *, label_format: str = "auto", renames: Mapping[str, str] | None = None
) -> list[LabelledFrame]:
    """`auto` takes the first format that the folder holds."""
    if not source.exists():
        raise SonarError(f"there is no file or folder {source}")
    kinds = LABEL_FORMATS if label_format == "auto" else (label_format,)
    for kind in kinds:
        if frames := _coco_frames(source) if kind == "coco" else _paired_frames(source, kind):
            return [replace(frame, annotations=list(_mended(frame, renames))) for frame in frames]
    raise SonarError(f"{source} holds no labels ({', '.join(kinds)}) that match its pictures")
