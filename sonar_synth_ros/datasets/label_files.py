"""Labels kept one file to a picture: VOC, YOLO and masks."""

import math
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np

from ..errors import SonarError
from ..sonar import Annotation
from ..sonar.annotation import enclosing_box
from ..sonar.pictures import read_pixels
from ..system.paths import find_entry
from ..system.reading import MAX_SETTINGS, MIB, read_bytes, read_text, read_yaml

MAX_OBJECTS = 10_000
_MAX_FILE = 4 * MIB
_MAX_MASK_VALUES = 256
_NAME_LISTS = ("classes.txt", "data.yaml", "data.yml", "dataset.yaml", "obj.names")

_TURNED = "cx", "cy", "w", "h", "angle"
Shape = tuple[int, int]


def check_stated_size(width: object, height: object, shape: Shape) -> None:
    """Boxes are pixels, so a picture resized since would have them elsewhere.

    Some tools write no size, or zeros, or swap the two.
    """
    stated = sorted(float(str(side or 0).strip() or 0) for side in (width, height))
    if all(stated) and stated != sorted(shape):
        raise ValueError(
            f"its boxes are for a picture of {width}x{height}, and that is {shape[1]}x{shape[0]}"
        )


def read_voc(path: Path, shape: Shape) -> list[Annotation]:
    """Boxes as xmin, ymin, xmax, ymax, or as x, y, w, h."""
    root = ElementTree.fromstring(read_bytes(path, _MAX_FILE).lstrip())
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
    check_stated_size(root.findtext("size/width"), root.findtext("size/height"), shape)
    annotations = []
    for item in root.iter("object"):
        name = (item.findtext("name") or "").strip()
        sides = {side.tag: float(side.text or "") for side in item.iterfind("bndbox/*")}
        if name and {"xmin", "ymin", "xmax", "ymax"} <= sides.keys():
            box = sides["xmin"], sides["ymin"], sides["xmax"], sides["ymax"]
        elif name and {"x", "y", "w", "h"} <= sides.keys():
            box = sides["x"], sides["y"], sides["x"] + sides["w"], sides["y"] + sides["h"]
        elif name and item.find("robndbox") is not None:  # As roLabelImg writes it.
            x, y, width, height, angle = (
                float(item.findtext(f"robndbox/{n}", "")) for n in _TURNED
            )
            upright = x - width / 2, y - height / 2, x + width / 2, y + height / 2
            box = enclosing_box(upright, math.degrees(angle))
        else:
            raise ValueError("an object needs a name, and a bndbox with xmin... or x, y, w, h")
        # CVAT gives the box as it was before it was turned.
        turn = item.findtext("attributes/attribute[name='rotation']/value")
        box = enclosing_box(box, float(turn or 0))
        difficult = (item.findtext("difficult") or "").strip().lower() in ("1", "true")
        annotations.append(Annotation(name, box, difficult=difficult))
    return annotations


def listed_names(path: Path) -> dict[int, str]:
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


def yolo_names(folders: Sequence[Path]) -> dict[int, str] | None:
    """From the first list of them in these folders."""
    places = (find_entry(folder, name) for folder in folders for name in _NAME_LISTS)
    return next((listed_names(path) for path in places if path.is_file()), None)


def read_yolo(path: Path, shape: Shape, names: dict[int, str] | None) -> list[Annotation]:
    """Lines of a class and a box or polygon, in shares of the picture."""
    annotations = []
    for number, line in enumerate(read_text(path, _MAX_FILE).splitlines(), 1):
        if not (words := line.partition("#")[0].split()):
            continue
        try:
            index, *shares = map(float, words)
            points = np.reshape(shares, (-1, 2))
            usable = len(points) >= 2 and index.is_integer() and np.abs(points).max() <= 1.5
        except ValueError:
            usable = False
        if not usable:
            raise ValueError(
                f"line {number} is not 'class x y width height' in shares of 1: {line}"
            )
        if names is not None and not names.get(int(index), "").strip():
            raise ValueError(f"line {number} has class {index:g}, which the list of names lacks")
        if len(points) == 2:
            low, high = points[0] - points[1] / 2, points[0] + points[1] / 2
        else:
            low, high = points.min(axis=0), points.max(axis=0)
        x0, y0, x1, y1 = (np.r_[low, high] * (shape[::-1] * 2)).tolist()
        label = names[int(index)] if names else str(int(index))
        annotations.append(Annotation(label, (x0, y0, x1, y1)))
    return annotations


def read_mask(path: Path, shape: Shape) -> list[Annotation]:
    """Each connected patch is an object, named by its grey value or its colour (#rrggbb)."""
    pixels = np.atleast_3d(read_pixels(path))[..., :3]
    if pixels.shape[:2] != shape:
        raise ValueError(f"the mask is not the size of its picture, {shape[1]}x{shape[0]}")
    grey = (pixels == pixels[..., :1]).all()
    values = pixels[..., 0] if grey else pixels @ np.array([1, 1 << 8, 1 << 16], np.int32)
    present = np.unique(values[values != 0])
    if len(present) > _MAX_MASK_VALUES:
        raise ValueError(f"the mask has {len(present)} values: save it losslessly, one a class")
    annotations: list[Annotation] = []
    for value in present:
        label = f"{value:.0f}" if grey else f"#{int(value):06x}"
        count, patches, boxes, _ = cv2.connectedComponentsWithStats(
            (values == value).view(np.uint8)
        )
        if len(annotations) + count - 1 > MAX_OBJECTS:
            raise ValueError(f"the mask has over {MAX_OBJECTS} patches: save it losslessly")
        for index in range(1, count):
            x, y, width, height = boxes[index, :4].tolist()
            inside = patches[y : y + height, x : x + width] == index
            annotations.append(Annotation(label, (x, y, x + width, y + height), inside))
    return annotations
