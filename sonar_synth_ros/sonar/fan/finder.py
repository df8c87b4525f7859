"""Which pictures of a stream are drawn fans, and where the fan lies."""

import math
from dataclasses import replace

import cv2
import numpy as np

from ..geometry import FanGeometry, pixel_centres
from .outline import RINGING, corner_values, find_fan, fits_inside, surround_of
from .rim import fit_rim, shows_rim
from .screenshot import find_fan_among_others

# Shares of the radius by which a fan may differ from the last, and from a rough fit of it.
_JITTER, _ROUGHNESS = 0.008, 0.04
# The share of pixels that must have brightened for the pictures together to be searched again.
_LEAST_NEWS = 0.005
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


def _is_alike(one: FanGeometry, other: FanGeometry, share: float = _JITTER) -> bool:
    shifts = (
        math.dist(one.apex, other.apex),
        abs(one.outer - other.outer),
        abs(one.half_angle - other.half_angle) * one.outer,
    )
    same_picture = (one.shape, one.near) == (other.shape, other.near)
    return same_picture and max(shifts) < share * one.outer


def _sketch(image: np.ndarray) -> np.ndarray:
    """The share of each of a few blocks that is even, as a surround is and speckle is not."""
    sample = image[:: max(1, image.shape[0] // 64), :: max(1, image.shape[1] // 64)]
    even = (sample[1:] == sample[:-1]) | np.isnan(sample[1:])
    return cv2.resize(even.astype(np.float32), (_SKETCH, _SKETCH), interpolation=cv2.INTER_AREA)


def _is_blank_beside(image: np.ndarray, surround: float, fan: FanGeometry) -> bool:
    """Whether the picture is still blank along this fan's outside, where no panel lies."""
    if image.shape != fan.shape or image.dtype != np.uint8:
        return False
    step = max(1, min(image.shape) // 96)
    px, py = (each[::step, ::step] for each in pixel_centres(fan.shape))
    near, far = (
        replace(fan, inner=0, outer=fan.outer * (1 + by), half_angle=fan.half_angle + by).covers(
            px, py
        )
        for by in (0.02, 0.08)
    )
    beside = image[::step, ::step][far & ~near]
    return bool(beside.size and (np.abs(beside - float(surround)) <= RINGING).mean() > 0.7)


class FanFinder:
    def __init__(self, *, is_sure: bool) -> None:
        """`is_sure` says that every picture is a fan."""
        self._is_sure = is_sure
        self._last: FanGeometry | None = None
        self.surround = 0.0
        """The value around the last fan."""
        self._misses = 0
        self._missed: tuple[tuple[int, ...], np.ndarray] | None = None
        """The shape and sketch of the last picture that was searched in vain."""
        self._brightest: np.ndarray | None = None
        """Each pixel's maximum over the pictures whose layout was in doubt."""

    def __call__(self, image: np.ndarray, near: str | None) -> FanGeometry | None:
        last = self._last
        if shows_rim(image, self.surround, last) if last else self._is_still_polar(image):
            return last
        if found := self._find(image, near):
            return self._keep(*found)
        # It may be too dark to show the outline of the fans before it.
        if last and (fits_inside(image, last) or _is_blank_beside(image, self.surround, last)):
            return last
        return None

    def with_earlier(self, image: np.ndarray, near: str | None) -> FanGeometry | None:
        """Looks in this picture and earlier doubtful ones together: echoes move, a fan stays."""
        earlier = self._brightest
        if earlier is None or (earlier.shape, earlier.dtype) != (image.shape, image.dtype):
            self._brightest = image.copy()
            return None
        self._brightest = np.maximum(earlier, image)
        if np.count_nonzero(self._brightest > earlier) < _LEAST_NEWS * image.size:
            self._brightest = earlier
            return None
        found = self._find(self._brightest, near)
        return self._keep(*found) if found else None

    def _keep(self, fan: FanGeometry, surround: float) -> FanGeometry:
        """A fan is kept through noise, so that positions hold still and tables are reused."""
        self._last = self._last if self._last and _is_alike(fan, self._last) else fan
        self.surround, self._brightest = surround, None
        return self._last

    def _is_still_polar(self, image: np.ndarray) -> bool:
        self._misses, sketch = self._misses + 1, _sketch(image)
        if self._missed and self._misses > _SETTLED and self._misses % _RECHECK:
            shape, earlier = self._missed
            if shape == image.shape and np.abs(sketch - earlier).mean() < _MAX_CHANGE:
                return not self._is_sure
        self._missed = image.shape, sketch
        return False

    def _find(self, image: np.ndarray, near: str | None) -> tuple[FanGeometry, float] | None:
        """A polar ping's echoes may form a sector too, but with no sharp sides or blank around."""
        rough, surround = find_fan(image, near), surround_of(image)
        if rough is None and (clean := _without_ringing(image)) is not None:
            rough = find_fan(clean, near)
        if rough and (sharp := fit_rim(image, surround, rough)):
            return sharp, surround
        if rough and (self._is_sure or (_is_whole(rough) and _is_blank_around(image, rough))):
            return rough, surround
        if image.dtype != np.uint8 or not (found := find_fan_among_others(image, near)):
            return None
        rough, surround = found
        sharp = fit_rim(image, surround, rough)
        return sharp if sharp and _is_alike(sharp, rough, _ROUGHNESS) else rough, surround
