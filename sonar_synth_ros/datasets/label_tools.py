"""Reads the native formats of the labelling tools CVAT and LabelMe."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from ..sonar import Annotation, Box
from ..sonar.annotation import enclosing_box
from ..system.reading import MAX_DATA, read_bytes, read_json
from .coco import Record
from .label_files import Shape, check_stated_size

_CVAT_SHAPES = "box", "ellipse", "polygon", "polyline", "mask"


def is_cvat(path: Path) -> bool:
    """Returns whether an XML file looks like CVAT's annotations."""
    with path.open("rb") as file:
        return b"<annotations>" in file.read(1024).replace(b"\0", b"")


def _label(shape: Mapping[str, Any]) -> str:
    if shape["label"] in (None, ""):
        raise ValueError("a shape has no label")
    return str(shape["label"])


def _bounding_box(points: Any) -> Box:
    corners = np.array(points, float).reshape(-1, 2)
    (x0, y0), (x1, y1) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
    return x0, y0, x1, y1


def _cvat_box(shape: ElementTree.Element) -> Box:
    """Returns the upright box round one of CVAT's shapes."""
    tag, fields = shape.tag, shape.attrib

    def numbers(*names: str) -> list[float]:
        return [float(fields[name]) for name in names]

    degrees = float(fields.get("rotation", 0))
    if tag == "box":
        return enclosing_box(_bounding_box(numbers("xtl", "ytl", "xbr", "ybr")), degrees)
    if tag == "ellipse":
        x, y, a, b = numbers("cx", "cy", "rx", "ry")
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        across, down = math.hypot(a * cos, b * sin), math.hypot(a * sin, b * cos)
        return x - across, y - down, x + across, y + down
    if tag == "mask":
        x, y, width, height = numbers("left", "top", "width", "height")
        return x, y, x + width, y + height
    return _bounding_box(fields["points"].replace(";", ",").split(","))


def read_cvat(path: Path) -> Iterator[tuple[Record, list[Annotation]]]:
    """Yields each picture of a "CVAT for images" file as a COCO record, with its objects."""
    root = ElementTree.fromstring(read_bytes(path, MAX_DATA).lstrip())
    if root.find("track") is not None:
        raise ValueError('it is "CVAT for video": export it as "CVAT for images"')
    for image in root.iter("image"):
        shapes = (each for each in image if each.tag in _CVAT_SHAPES)
        objects = [Annotation(_label(shape.attrib), _cvat_box(shape)) for shape in shapes]
        yield {"file_name": image.attrib["name"], **image.attrib}, objects


def read_labelme(path: Path, shape: Shape) -> list[Annotation]:
    """Returns the objects of a LabelMe file, for a picture of this height and width.

    Each shape is an object, except that shapes with the same label and group make one together.
    Points are left out.
    """
    data = read_json(path)
    check_stated_size(data.get("imageWidth"), data.get("imageHeight"), shape)
    groups: dict[tuple[str, object], list[Any]] = {}
    for number, each in enumerate(data["shapes"]):
        points, group = np.array(each["points"], float), each.get("group_id")
        if each.get("shape_type") == "circle":
            radius = math.dist(*points)
            points = np.array([points[0] - radius, points[0] + radius])
        if each.get("shape_type") != "point":
            key = _label(each), -1 - number if group is None else group
            groups.setdefault(key, []).extend(points)
    return [Annotation(label, _bounding_box(points)) for (label, _), points in groups.items()]
