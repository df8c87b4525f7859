"""What is known to be in a frame, and what a detector found there."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

import cv2
import numpy as np

OBJECT = "object"
"""The label of a contact that has no name."""
Box = tuple[float, float, float, float]
Item = TypeVar("Item")


def box_area(box: Box) -> float:
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)


def shared_area(a: Box, b: Box) -> float:
    return box_area((max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])))


def box_iou(a: Box, b: Box) -> float:
    shared = shared_area(a, b)
    return shared / (box_area(a) + (box_area(b) - shared))


def enclosing_box(box: Box, degrees: float) -> Box:
    """Returns the upright box round one that is turned about its centre."""
    if not degrees:
        return box
    x0, y0, x1, y1 = box
    cos, sin = abs(math.cos(math.radians(degrees))), abs(math.sin(math.radians(degrees)))
    x, y, width, height = (x0 + x1) / 2, (y0 + y1) / 2, abs(x1 - x0) / 2, abs(y1 - y0) / 2
    across, down = width * cos + height * sin, width * sin + height * cos
    return x - across, y - down, x + across, y + down


def grouped(best_first: Iterable[Item], is_same: Callable[[Item, Item], bool]) -> list[list[Item]]:
    """Sightings of one object, each under the best one that it is the same as."""
    groups: list[list[Item]] = []
    for item in best_first:
        if group := next((group for group in groups if is_same(item, group[0])), None):
            group.append(item)
        else:
            groups.append([item])
    return groups


@dataclass(frozen=True, eq=False)
class Annotation:
    """A true object. Its box is (x0, y0, x1, y1) in the frame's pixels."""

    label: str
    box: Box
    mask: np.ndarray | None = None
    """Which pixels of the box it covers."""
    difficult: bool = False
    """Neither finding nor missing it counts."""
    visibility: float = 1.0
    """The share of a simulated object that shows."""
    salience: float = 1.0
    """How plainly a simulated object stands out, from 0 to 1."""

    @staticmethod
    def from_mask(
        label: str, mask: np.ndarray, *, difficult: bool = False, visibility: float = 1.0
    ) -> Annotation:
        x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
        inside = mask[y : y + height, x : x + width].copy()
        return Annotation(label, (x, y, x + width, y + height), inside, difficult, visibility)

    def full_mask(self, shape: tuple[int, ...]) -> np.ndarray:
        x0, y0, x1, y1 = map(round, self.box)
        mask = np.zeros(shape, bool)
        mask[y0:y1, x0:x1] = True if self.mask is None else self.mask
        return mask


@dataclass(frozen=True)
class Detection:
    """A found object. Bearing is positive to starboard; what is not known is None."""

    label: str
    score: float
    box: Box
    range_m: float | None = None
    bearing_deg: float | None = None
    objectness: float | None = None
    """The score that something is there, whatever its class."""
    runners_up: tuple[tuple[str, float], ...] = ()
    """The other classes that it may be, with their scores, best first."""
