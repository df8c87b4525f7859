"""Labels kept one file to a picture: VOC, YOLO and masks."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
import yaml

from ..sonar import Annotation
from .pictures import read_pixels

_MAX_MASK_VALUES = 256


def read_voc(path: Path) -> list[Annotation]:
    """Boxes as xmin, ymin, xmax, ymax, or as x, y, w, h."""
    annotations = []
    for item in ElementTree.parse(path).iter("object"):
        name = (item.findtext("name") or "").strip()
        sides = {side.tag: float(side.text or "") for side in item.iterfind("bndbox/*")}
        if name and {"xmin", "ymin", "xmax", "ymax"} <= sides.keys():
            box = sides["xmin"], sides["ymin"], sides["xmax"], sides["ymax"]
        elif name and {"x", "y", "w", "h"} <= sides.keys():
            box = sides["x"], sides["y"], sides["x"] + sides["w"], sides["y"] + sides["h"]
        else:
            raise ValueError("an object needs a name, and a bndbox with xmin... or x, y, w, h")
        difficult = (item.findtext("difficult") or "").strip().lower() in ("1", "true")
        annotations.append(Annotation(name, box, difficult=difficult))
    return annotations


def yolo_names(folders: Sequence[Path]) -> dict[int, str]:
    """From the first classes.txt or data.yaml in these folders."""
    for folder in folders:
        if (listing := folder / "classes.txt").is_file():
            return dict(enumerate(map(str.strip, listing.read_text("utf-8-sig").splitlines())))
        if (described := folder / "data.yaml").is_file():
            names = yaml.safe_load(described.read_bytes())["names"]
            pairs = names.items() if isinstance(names, dict) else enumerate(names)
            return {int(index): str(name) for index, name in pairs}
    return {}


def read_yolo(path: Path, shape: tuple[int, int], names: dict[int, str]) -> list[Annotation]:
    """Lines of a class and a box or polygon, in shares of the picture."""
    annotations = []
    for number, line in enumerate(path.read_text("utf-8-sig").splitlines(), 1):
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
        if len(points) == 2:
            low, high = points[0] - points[1] / 2, points[0] + points[1] / 2
        else:
            low, high = points.min(axis=0), points.max(axis=0)
        x0, y0, x1, y1 = (np.r_[low, high] * (shape[::-1] * 2)).tolist()
        annotations.append(Annotation(names.get(int(index), str(int(index))), (x0, y0, x1, y1)))
    return annotations


def read_mask(path: Path, shape: tuple[int, int]) -> list[Annotation]:
    """Each connected patch is an object, named by its grey value or its colour (#rrggbb)."""
    pixels = np.atleast_3d(read_pixels(path))[..., :3].astype(np.int32)
    if pixels.shape[:2] != shape:
        raise ValueError(f"the mask is not the size of its picture, {shape[1]}x{shape[0]}")
    grey = (pixels == pixels[..., :1]).all()
    values = pixels[..., 0] if grey else pixels @ (1, 1 << 8, 1 << 16)
    present = np.unique(values[values != 0])
    if len(present) > _MAX_MASK_VALUES:
        raise ValueError(f"the mask has {len(present)} values: save it losslessly, one a class")
    annotations = []
    for value in present:
        label = str(value) if grey else f"#{value:06x}"
        count, patches, boxes, _ = cv2.connectedComponentsWithStats(
            (values == value).view(np.uint8)
        )
        for index in range(1, count):
            x, y, width, height = boxes[index, :4].tolist()
            inside = patches[y : y + height, x : x + width] == index
            annotations.append(Annotation(label, (x, y, x + width, y + height), inside))
    return annotations
