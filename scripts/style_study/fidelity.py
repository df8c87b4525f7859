"""Measures whether a style keeps a ping's targets in place and visible, and adds none."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from sonar_synth_ros.sonar import Annotation

# Contrast is in grey levels, above the surroundings.
_PLAIN_TARGET, _FADED_SHARE = 15, 0.25
_BRIGHT_SPOT, _NOTHING, _SPOT_PIXELS = 40, 10, 30
_SEARCH = 6


def _contrast(image: np.ndarray) -> np.ndarray:
    levels = image.astype(np.float32)
    return cv2.GaussianBlur(levels, (0, 0), 2) - cv2.GaussianBlur(levels, (0, 0), 16)


def _shift(before: np.ndarray, after: np.ndarray, target: Annotation) -> float:
    """Returns how many pixels the target's box must slide to match the styled picture best."""
    x0, y0, x1, y1 = map(round, target.box)
    before, after = (np.pad(each, 2 * _SEARCH, "symmetric") for each in (before, after))
    pattern = before[y0 + _SEARCH : y1 + 3 * _SEARCH, x0 + _SEARCH : x1 + 3 * _SEARCH]
    region = after[y0 : y1 + 4 * _SEARCH, x0 : x1 + 4 * _SEARCH]
    x, y = cv2.minMaxLoc(cv2.matchTemplate(region, pattern, cv2.TM_CCOEFF_NORMED))[3]
    return math.hypot(x - _SEARCH, y - _SEARCH)


@dataclass
class Fidelity:
    """Counts the targets that a style moves, erases and invents, over many pings."""

    shifts: list[float] = field(default_factory=list)
    """The distance in pixels that each target moved, for those that stood out before styling."""
    erased: int = 0
    """The number of targets that were left with under a quarter of their contrast."""
    invented: int = 0
    """The number of bright spots that appeared where there was nothing."""

    def add(self, original: np.ndarray, styled: np.ndarray, targets: Sequence[Annotation]) -> None:
        """Compares a ping's 8-bit picture before and after styling, and adds to the counts."""
        before, after = _contrast(original), _contrast(styled)
        for target in targets:
            mask = target.full_mask(original.shape)
            if not target.difficult and (contrast := before[mask].mean()) >= _PLAIN_TARGET:
                self.shifts.append(_shift(before, after, target))
                self.erased += bool(after[mask].mean() < _FADED_SHARE * contrast)
        count, spots = cv2.connectedComponents((after >= _BRIGHT_SPOT).view(np.uint8))
        for spot in (before[spots == number] for number in range(1, count)):
            self.invented += bool(spot.size >= _SPOT_PIXELS and spot.max() < _NOTHING)
