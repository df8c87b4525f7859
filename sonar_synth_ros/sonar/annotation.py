"""Defines ground-truth annotations and detections, and the arithmetic of their boxes."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

import cv2
import numpy as np

OBJECT = "object"
"""The label of a contact whose class is not known."""
Box = tuple[float, float, float, float]
"""An axis-aligned box as (x0, y0, x1, y1), in pixels."""
Item = TypeVar("Item")


def box_area(box: Box) -> float:
    """Returns a box's area, which is 0 if its corners are in the wrong order."""
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)


def shared_area(a: Box, b: Box) -> float:
    """Returns the area of the intersection of two boxes."""
    return box_area((max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])))


def box_iou(a: Box, b: Box) -> float:
    """Returns the intersection over union of two boxes, at least one of which has an area."""
    shared = shared_area(a, b)
    return shared / (box_area(a) + (box_area(b) - shared))


def enclosing_box(box: Box, degrees: float) -> Box:
    """Returns the axis-aligned box that encloses `box` after a rotation about its centre."""
    if not degrees:
        return box
    x0, y0, x1, y1 = box
    cos, sin = abs(math.cos(math.radians(degrees))), abs(math.sin(math.radians(degrees)))
    x, y = (x0 + x1) / 2, (y0 + y1) / 2
    width, height = abs(x1 - x0) / 2, abs(y1 - y0) / 2
    across, down = width * cos + height * sin, width * sin + height * cos
    return x - across, y - down, x + across, y + down


def grouped(best_first: Iterable[Item], is_same: Callable[[Item, Item], bool]) -> list[list[Item]]:
    """Groups items greedily, as non-maximum suppression does.

    Each item joins the first group for whose first, and so best, member `is_same(item, member)`
    holds. Otherwise it starts a new group.
    """
    groups: list[list[Item]] = []
    for item in best_first:
        if group := next((group for group in groups if is_same(item, group[0])), None):
            group.append(item)
        else:
            groups.append([item])
    return groups


@dataclass(frozen=True, eq=False)
class Annotation:
    """A ground-truth object. Its box is (x0, y0, x1, y1) in the frame's pixels."""

    label: str
    box: Box
    mask: np.ndarray | None = None
    """A boolean array of the box's size that marks the object. None means the whole box."""
    difficult: bool = False
    """Whether scoring ignores the object, so that neither finding nor missing it counts."""
    visibility: float = 1.0
    """The share of a simulated object that is visible."""
    salience: float = 1.0
    """How clearly a simulated object stands out, from 0 to 1."""

    @staticmethod
    def from_mask(
        label: str, mask: np.ndarray, *, difficult: bool = False, visibility: float = 1.0
    ) -> Annotation:
        """Returns the annotation of the object that a boolean mask of the whole frame marks."""
        x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
        inside = mask[y : y + height, x : x + width].copy()
        return Annotation(label, (x, y, x + width, y + height), inside, difficult, visibility)

    def full_mask(self, shape: tuple[int, ...]) -> np.ndarray:
        """Returns the object's boolean mask in a frame of this shape."""
        x0, y0, x1, y1 = map(round, self.box)
        mask = np.zeros(shape, bool)
        mask[y0:y1, x0:x1] = True if self.mask is None else self.mask
        return mask


@dataclass(frozen=True)
class Detection:
    """An object that the detector found.

    Its box is (x0, y0, x1, y1) in the frame's pixels. Its range is in metres and its bearing in
    degrees, positive to starboard. A value that is not known is None.
    """

    label: str
    score: float
    box: Box
    range_m: float | None = None
    bearing_deg: float | None = None
    objectness: float | None = None
    """The score that something is there, whatever its class."""
    runners_up: tuple[tuple[str, float], ...] = ()
    """The other classes that the object may belong to, with their scores, best first."""
