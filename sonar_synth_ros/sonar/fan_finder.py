"""Which pictures of a stream are drawn fans, and where the fan lies."""

from __future__ import annotations

import math
from dataclasses import replace

import cv2
import numpy as np

from .geometry import FanGeometry, pixel_centres
from .outline import RINGING, corner_values, find_fan, fits_inside
from .rim import fit_rim, shows_rim

_JITTER = 0.008
_MAX_LETTERING = 0.03
_OVERHANG = 0.03
# After this many pictures with no fan, only every so many are searched while they look alike.
_SETTLED, _RECHECK = 3, 32
_SKETCH, _MAX_CHANGE = 8, 0.08


def _without_ringing(image: np.ndarray) -> np.ndarray | None:
    """JPEG and video leave ripples of a few counts in the surround, which fray the outline."""
    if image.dtype != np.uint8:
        return None
    corners = corner_values(image)
    if corners[1] <= RINGING:
        return cv2.threshold(image, RINGING, 0, cv2.THRESH_TOZERO)[1]
    if corners[2] >= 255 - RINGING:
        return cv2.threshold(image, 255 - 4 * RINGING, 0, cv2.THRESH_TRUNC)[1]
    return None


def _is_blank_around(image: np.ndarray, fan: FanGeometry) -> bool:
    step = max(1, min(image.shape) // 64)
    px, py = pixel_centres(fan.shape)
    wider = replace(fan, inner=0, outer=1.02 * fan.outer, half_angle=fan.half_angle + 0.03)
    outside = np.nan_to_num(image[::step, ::step][~wider.covers(px[:, ::step], py[::step])])
    return bool(outside.size and (outside != np.median(outside)).mean() < _MAX_LETTERING)


def _is_whole(fan: FanGeometry) -> bool:
    """Whether its corners and the middle of its arc lie in the picture."""
    distances, bearings = (
        np.array([[fan.inner], [fan.outer]]),
        np.array([-1, 0, 1]) * fan.half_angle,
    )
    px, py = fan.from_plane(distances * np.sin(bearings), distances * np.cos(bearings))
    shares = np.stack([px / fan.shape[1], py / fan.shape[0]])
    return bool(np.abs(shares - 0.5).max() < 0.5 + _OVERHANG)


def _is_alike(one: FanGeometry, other: FanGeometry) -> bool:
    shifts = (
        math.dist(one.apex, other.apex),
        abs(one.outer - other.outer),
        abs(one.half_angle - other.half_angle) * one.outer,
    )
    same_picture = (one.shape, one.near) == (other.shape, other.near)
    return same_picture and max(shifts) < _JITTER * one.outer


def _sketch(image: np.ndarray) -> np.ndarray:
    """The share of each of a few blocks that is even, as a surround is and speckle is not."""
    sample = image[:: max(1, image.shape[0] // 64), :: max(1, image.shape[1] // 64)]
    even = (sample[1:] == sample[:-1]) | np.isnan(sample[1:])
    return cv2.resize(even.astype(np.float32), (_SKETCH, _SKETCH), interpolation=cv2.INTER_AREA)


class FanFinder:
    def __init__(self, *, is_sure: bool) -> None:
        """`is_sure` says that every picture is a fan."""
        self._is_sure = is_sure
        self._last: FanGeometry | None = None
        self._misses = 0
        self._missed: tuple[tuple[int, ...], np.ndarray] | None = None
        """The shape and sketch of the last picture that was searched in vain."""

    def __call__(self, image: np.ndarray, near: str | None) -> FanGeometry | None:
        last = self._last
        if shows_rim(image, last) if last else self._is_still_polar(image):
            return last
        fan = self._find(image, near)
        if fan is None:  # It may be too dark to show the outline of the fans before it.
            return last if last and fits_inside(image, last) else None
        # Kept through noise, so that positions hold still and resampling tables are reused.
        self._last = last if last and _is_alike(fan, last) else fan
        return self._last

    def _is_still_polar(self, image: np.ndarray) -> bool:
        self._misses, sketch = self._misses + 1, _sketch(image)
        if self._missed and self._misses > _SETTLED and self._misses % _RECHECK:
            shape, earlier = self._missed
            if shape == image.shape and np.abs(sketch - earlier).mean() < _MAX_CHANGE:
                return not self._is_sure
        self._missed = image.shape, sketch
        return False

    def _find(self, image: np.ndarray, near: str | None) -> FanGeometry | None:
        """A polar ping's echoes may form a sector too, but with no sharp sides or blank around."""
        rough = find_fan(image, near)
        if rough is None and (clean := _without_ringing(image)) is not None:
            rough = find_fan(clean, near)
        if rough is None:
            return None
        if sharp := fit_rim(image, rough):
            return sharp
        return (
            rough
            if self._is_sure or (_is_whole(rough) and _is_blank_around(image, rough))
            else None
        )
