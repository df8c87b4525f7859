"""Decides which pictures of a stream are drawn fans, and where the fan lies."""

import math
from dataclasses import replace

import cv2
import numpy as np

from ..geometry import FanGeometry
from .outline import RINGING, corner_values, find_fan, fits_inside, surround_of
from .rim import fit_rim, shows_rim
from .screenshot import find_fan_in_screenshot

# The shares of its radius by which a fan may differ from the last one, and from its rough fit.
_JITTER, _ROUGHNESS = 0.008, 0.04
# The share of pixels that must have brightened for the accumulated picture to be searched again.
_MIN_BRIGHTENED = 0.005
# The share of the surround that lettering may cover.
_MAX_LETTERING = 0.03
# The share of a picture's side by which a whole fan may stick out of it.
_OVERHANG = 0.03
# The share of the band beside a fan that must be blank, since panels may cover the rest.
_MIN_BLANK_BESIDE = 0.7
# After the first number of pictures with no fan, one in the second number is searched, as long as
# they look alike.
_SETTLED, _RECHECK = 3, 32
# Pictures look alike if their flatness, in this many blocks a side, differs by less than this mean.
_BLOCKS, _MAX_CHANGE = 8, 0.08


def _without_ringing(image: np.ndarray) -> np.ndarray | None:
    """Returns an 8-bit picture with its black or white surround flattened, or else None.

    JPEG and video leave ripples of a few counts in the surround, which fray the outline.
    """
    if image.dtype != np.uint8:
        return None
    corners = corner_values(image)
    if corners[1] <= RINGING:
        return cv2.threshold(image, RINGING, 0, cv2.THRESH_TOZERO)[1]
    if corners[2] >= 255 - RINGING:
        return cv2.threshold(image, 255 - 4 * RINGING, 0, cv2.THRESH_TRUNC)[1]
    return None


def _is_blank_around(image: np.ndarray, fan: FanGeometry) -> bool:
    """Returns whether everything outside the fan has one value, apart from a little lettering."""
    step = max(1, min(image.shape) // 64)
    wider = replace(fan, inner=0, outer=1.02 * fan.outer, half_angle=fan.half_angle + 0.03)
    outside = np.nan_to_num(image[::step, ::step][~wider.mask(step)])
    return bool(outside.size and (outside != np.median(outside)).mean() < _MAX_LETTERING)


def _is_whole(fan: FanGeometry) -> bool:
    """Returns whether the fan's corners and the middle of its arc lie in the picture."""
    distances = np.array([[fan.inner], [fan.outer]])
    bearings = np.array([-1, 0, 1]) * fan.half_angle
    px, py = fan.from_plane(distances * np.sin(bearings), distances * np.cos(bearings))
    shares = np.stack([px / fan.shape[1], py / fan.shape[0]])
    return bool(np.abs(shares - 0.5).max() < 0.5 + _OVERHANG)


def _is_alike(one: FanGeometry, other: FanGeometry, share: float = _JITTER) -> bool:
    """Returns whether two fans' apexes, arcs and sides agree within this share of the radius."""
    side_shift = abs(one.half_angle - other.half_angle) * one.outer
    shift = max(math.dist(one.apex, other.apex), abs(one.outer - other.outer), side_shift)
    same_picture = (one.shape, one.near) == (other.shape, other.near)
    return same_picture and shift < share * one.outer


def _flatness_map(image: np.ndarray) -> np.ndarray:
    """Returns the flat share of each of a few blocks. A surround is flat, and speckle is not."""
    sample = image[:: max(1, image.shape[0] // 64), :: max(1, image.shape[1] // 64)]
    even = (sample[1:] == sample[:-1]) | np.isnan(sample[1:])
    return cv2.resize(even.astype(np.float32), (_BLOCKS, _BLOCKS), interpolation=cv2.INTER_AREA)


def _is_blank_beside(image: np.ndarray, surround: float, fan: FanGeometry) -> bool:
    """Returns whether the picture is blank along the fan's outside, where no panel lies."""
    if image.shape != fan.shape or image.dtype != np.uint8:
        return False
    step = max(1, min(image.shape) // 96)
    near, far = (
        replace(fan, inner=0, outer=fan.outer * (1 + margin), half_angle=fan.half_angle + margin)
        for margin in (0.02, 0.08)
    )
    beside = image[::step, ::step][far.mask(step) & ~near.mask(step)]
    is_blank = np.abs(beside - float(surround)) <= RINGING
    return bool(beside.size and is_blank.mean() > _MIN_BLANK_BESIDE)


class FanFinder:
    """Finds the fan in each picture of one stream, using what earlier pictures showed.

    `assume_fan` says that every picture is known to be a fan.
    """

    def __init__(self, *, assume_fan: bool) -> None:
        self._assume_fan = assume_fan
        self._last: FanGeometry | None = None
        self.surround = 0.0
        """The pixel value around the last fan."""
        self._misses = 0
        self._last_miss: tuple[tuple[int, ...], np.ndarray] | None = None
        """The shape and flatness map of the last picture that was searched in vain."""
        self._brightest: np.ndarray | None = None
        """Each pixel's maximum over the pictures whose layout was in doubt."""

    def __call__(self, image: np.ndarray, near: str | None) -> FanGeometry | None:
        """Returns the fan in the stream's next 2-D picture, or None if it shows none.

        `near` is the edge that holds the apex, or None to try all four.
        """
        last = self._last
        if shows_rim(image, self.surround, last) if last else self._is_still_polar(image):
            return last
        if found := self._find(image, near):
            return self._keep(*found)
        # The picture may be too dark to show the outline that earlier ones showed.
        if last and (fits_inside(image, last) or _is_blank_beside(image, self.surround, last)):
            return last
        return None

    def find_in_accumulated(self, image: np.ndarray, near: str | None) -> FanGeometry | None:
        """Looks for a fan in the maximum of this picture and earlier ones of doubtful layout.

        Echoes move while the fan stays, so several dim pictures may show its outline together.
        """
        earlier = self._brightest
        if earlier is None or (earlier.shape, earlier.dtype) != (image.shape, image.dtype):
            self._brightest = image.copy()
            return None
        self._brightest = np.maximum(earlier, image)
        if np.count_nonzero(self._brightest > earlier) < _MIN_BRIGHTENED * image.size:
            self._brightest = earlier
            return None
        found = self._find(self._brightest, near)
        return self._keep(*found) if found else None

    def _keep(self, fan: FanGeometry, surround: float) -> FanGeometry:
        """Returns the last fan if this one differs only by noise, and otherwise adopts this one.

        Positions then hold still, and resampling tables are reused.
        """
        self._last = self._last if self._last and _is_alike(fan, self._last) else fan
        self.surround, self._brightest = surround, None
        return self._last

    def _is_still_polar(self, image: np.ndarray) -> bool:
        """Returns whether to skip the search, since the picture looks like others with no fan."""
        self._misses, flatness = self._misses + 1, _flatness_map(image)
        if self._last_miss and self._misses > _SETTLED and self._misses % _RECHECK:
            shape, earlier = self._last_miss
            if shape == image.shape and np.abs(flatness - earlier).mean() < _MAX_CHANGE:
                return not self._assume_fan
        self._last_miss = image.shape, flatness
        return False

    def _find(self, image: np.ndarray, near: str | None) -> tuple[FanGeometry, float] | None:
        """Searches one picture, and returns its fan and the pixel value around that, or None.

        A polar ping's echoes may form a sector too, but it has no sharp sides or blank surround.
        """
        rough, surround = find_fan(image, near), surround_of(image)
        if rough is None and (clean := _without_ringing(image)) is not None:
            rough = find_fan(clean, near)
        if rough and (sharp := fit_rim(image, surround, rough)):
            return sharp, surround
        if rough and (self._assume_fan or (_is_whole(rough) and _is_blank_around(image, rough))):
            return rough, surround
        if image.dtype != np.uint8 or not (found := find_fan_in_screenshot(image, near)):
            return None
        rough, surround = found
        sharp = fit_rim(image, surround, rough)
        return sharp if sharp and _is_alike(sharp, rough, _ROUGHNESS) else rough, surround
