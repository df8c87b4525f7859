"""Labelled folders, in whichever format they hold."""

import itertools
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
from ..system.names import nearest, plain_name
from ..system.paths import files_in, find_entry
from ..system.reading import MAX_TEXT, read_bytes
from .coco import Record, is_coco, read_coco
from .label_files import (
    MAX_OBJECTS,
    check_stated_size,
    listed_names,
    read_mask,
    read_voc,
    read_yolo,
    yolo_names,
)
from .label_tools import is_cvat, read_cvat, read_labelme
from .yolo_sets import description_of, label_file, split_pictures

_Reader = Callable[[Path, tuple[int, int]], list[Annotation]]
_log = logging.getLogger(__name__)
_SPELLINGS = {"tire": "tyre"}
# Each format's suffixes, and the folders that hold its files, from the data set's root.
_PLACES = {
    "voc": ((".xml",), ("boxes", "Annotations", "annotations", "labels", ".")),
    "yolo": ((".txt",), ("labels", ".")),
    "labelme": ((".json",), ("labels", "annotations", ".")),
    "masks": (PICTURE_SUFFIXES, ("masks",)),
}
_LISTS = {"coco": (".json", is_coco, read_coco), "cvat": (".xml", is_cvat, read_cvat)}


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
    folders = [find_entry(folder, inside) for folder, inside in places]
    # A name may start with folders of the machine or the server that it was labelled on.
    parts = unquote(name).strip("/").split("/")
    tails = name, *("/".join(parts[start:]) for start in range(len(parts)))
    pictures = (find_entry(folder, tail) for tail in tails for folder in folders)
    if (picture := next(filter(Path.is_file, pictures), None)) is None:
        raise ValueError(f"its picture {name} is missing")
    if objects:
        with _blaming(picture):
            check_stated_size(image.get("width"), image.get("height"), picture_shape(picture))
    stated = image.get("sonar")
    return LabelledFrame(picture, objects, GeometryOptions(**stated) if stated else None)


def _listed_frames(source: Path, kind: str) -> list[LabelledFrame]:
    """From one file that holds the labels of all pictures."""
    suffix, is_of_kind, read = _LISTS[kind]
    files = [source] * (source.is_file() and (source.suffix.lower() == ".xml") == (kind == "cvat"))
    for folder in (source, find_entry(source, "annotations")):
        files = files or list(filter(is_of_kind, files_in(folder, (suffix,))))
    if len(files) > 1:
        names = ", ".join(str(path.relative_to(source)) for path in files)
        raise SonarError(f"{source} holds several {kind.upper()} files: name one of {names}")
    for path in files:
        with _blaming(path):
            return [_coco_frame(path, *each) for each in read(path)]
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
        files = _paired(pictures, files_in(folder, suffixes))
        first = next(filter(None, files), None)
        # Other programs keep JSON beside pictures too.
        if first and (kind != "labelme" or b'"shapes"' in read_bytes(first, MAX_TEXT)):
            break
    else:
        return []
    with _blaming(root):
        classes = yolo_names([folder, root, *root.parents][:4]) if kind == "yolo" else None
    readers: dict[str, _Reader] = {"voc": read_voc, "labelme": read_labelme, "masks": read_mask}
    return _read_pairs(pictures, files, readers.get(kind) or partial(read_yolo, names=classes))


def _split_frames(description: Path, split: str) -> list[LabelledFrame]:
    with _blaming(description):
        pictures, names = split_pictures(description, split), listed_names(description)
    _log.warning(
        "%s has several splits: reading `%s`, %d pictures", description, split, len(pictures)
    )
    return _read_pairs(pictures, list(map(label_file, pictures)), partial(read_yolo, names=names))


def _read_pairs(
    pictures: list[Path], files: list[Path | None], parse: _Reader
) -> list[LabelledFrame]:
    if unlabelled := [each for each, path in zip(pictures, files, strict=True) if path is None]:
        _log.warning(
            "%d pictures have no label file and count as empty, such as %s",
            *(len(unlabelled), unlabelled[0].name),
        )

    def read(picture: Path, path: Path | None) -> LabelledFrame:
        if path is None:
            return LabelledFrame(picture, [])
        with _blaming(picture):
            shape = picture_shape(picture)
        with _blaming(path):
            return LabelledFrame(picture, parse(path, shape))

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


def _frames_of_kind(source: Path, kind: str, split: str) -> list[LabelledFrame]:
    if description := description_of(source):
        return _split_frames(description, split) if kind == "yolo" else []
    return _listed_frames(source, kind) if kind in _LISTS else _paired_frames(source, kind)


def read_labelled(
    source: Path,
    *,
    label_format: str = "auto",
    renames: Mapping[str, str] | None = None,
    split: str = "val",
) -> list[LabelledFrame]:
    """`auto` takes the first format that the folder holds. `split` is for a `data.yaml`."""
    if not source.exists():
        raise SonarError(f"there is no file or folder {source}")
    kinds = get_args(LabelFormat)[1:] if label_format == "auto" else (label_format,)
    for kind in kinds:
        if frames := _frames_of_kind(source, kind, split):
            check_renames(renames or {}, (a.label for each in frames for a in each.annotations))
            return [replace(frame, annotations=list(_mended(frame, renames))) for frame in frames]
    raise SonarError(f"{source} holds no labels ({', '.join(kinds)}) that match its pictures")
