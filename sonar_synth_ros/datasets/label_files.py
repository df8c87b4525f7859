"""Reads the label formats that have one file for each picture: Pascal VOC, YOLO and masks.

Each reader takes the picture's shape, and raises `ValueError` for labels that are not valid.
"""

import math
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np

from ..sonar import Annotation
from ..sonar.annotation import enclosing_box
from ..sonar.pictures import read_pixels
from ..system.reading import MIB, read_bytes, read_text

MAX_OBJECTS = 10_000
"""The most labelled objects that one picture may have."""
_MAX_FILE = 4 * MIB
# A mask with more distinct values than this was probably saved with lossy compression.
_MAX_MASK_VALUES = 256
# A YOLO coordinate may overshoot the picture up to this share of its size. More suggests pixels.
_MAX_SHARE = 1.5
_ROTATED_FIELDS = "cx", "cy", "w", "h", "angle"

Shape = tuple[int, int]
"""A picture's height and width."""


def check_stated_size(width: object, height: object, shape: Shape) -> None:
    """Raises `ValueError` if the size that the labels state is not the picture's.

    Boxes are in pixels, so they would be misplaced on a picture that was resized after labelling.
    Some tools write no size, or zeros, or swap width and height, and those are accepted.
    """
    stated = sorted(float(str(side or 0).strip() or 0) for side in (width, height))
    if all(stated) and stated != sorted(shape):
        raise ValueError(
            f"its boxes are for a picture of {width}x{height}, and that is {shape[1]}x{shape[0]}"
        )


def read_voc(path: Path, shape: Shape) -> list[Annotation]:
    """Returns the objects of a Pascal VOC file.

    A box is xmin, ymin, xmax and ymax, or x, y, w and h. A rotated one gives its enclosing box.
    """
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
        elif name and item.find("robndbox") is not None:  # roLabelImg writes rotated boxes so.
            fields = (item.findtext(f"robndbox/{field}", "") for field in _ROTATED_FIELDS)
            x, y, width, height, angle = map(float, fields)
            upright = x - width / 2, y - height / 2, x + width / 2, y + height / 2
            box = enclosing_box(upright, math.degrees(angle))
        else:
            raise ValueError("an object needs a name, and a bndbox with xmin... or x, y, w, h")
        # CVAT gives the box as it was before its rotation.
        degrees = item.findtext("attributes/attribute[name='rotation']/value")
        box = enclosing_box(box, float(degrees or 0))
        difficult = (item.findtext("difficult") or "").strip().lower() in ("1", "true")
        annotations.append(Annotation(name, box, difficult=difficult))
    return annotations


def read_yolo(path: Path, shape: Shape, names: dict[int, str] | None) -> list[Annotation]:
    """Returns the objects of a YOLO file, with their boxes in pixels.

    Each line is a class index and a box or polygon, in shares of the picture's size. `names` maps
    indices to classes. Without it, the index is the label.
    """
    annotations = []
    for number, line in enumerate(read_text(path, _MAX_FILE).splitlines(), 1):
        if not (words := line.partition("#")[0].split()):
            continue
        try:
            index, *shares = map(float, words)
            points = np.reshape(shares, (-1, 2))
            usable = len(points) >= 2 and index.is_integer() and np.abs(points).max() <= _MAX_SHARE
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
    """Returns each connected non-zero region of a mask as an object.

    An object's label is its grey value, or its colour as #rrggbb.
    """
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
        binary = (values == value).view(np.uint8)
        count, patches, boxes, _ = cv2.connectedComponentsWithStats(binary)
        if len(annotations) + count - 1 > MAX_OBJECTS:
            raise ValueError(f"the mask has over {MAX_OBJECTS} patches: save it losslessly")
        for index in range(1, count):
            x, y, width, height = boxes[index, :4].tolist()
            inside = patches[y : y + height, x : x + width] == index
            annotations.append(Annotation(label, (x, y, x + width, y + height), inside))
    return annotations
