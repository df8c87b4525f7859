"""Resamples pictures from one layout to another."""

import math
from functools import lru_cache

import cv2
import numpy as np

from .geometry import FanGeometry, Geometry, PolarGeometry, pixel_centres

# A source coordinate well outside the picture, where `cv2.remap` gives 0.
_OUTSIDE = -9


class Warp:
    """A reusable resampling, in which each output pixel shows the source at (`px`, `py`).

    `valid` marks the output pixels that lie in the source's ping. The others are 0.
    """

    def __init__(self, source: Geometry, px: np.ndarray, py: np.ndarray) -> None:
        self.valid = source.covers(px, py)
        self._x, self._y = (
            np.where(self.valid, (p - 0.5).clip(0, side - 1), _OUTSIDE).astype(np.float32)
            for p, side in zip((px, py), source.shape[::-1], strict=True)
        )

    def __call__(self, image: np.ndarray, *, nearest: bool = False) -> np.ndarray:
        """Resamples an image of the source's geometry, bilinearly unless `nearest` is set."""
        interpolation = cv2.INTER_NEAREST if nearest else cv2.INTER_LINEAR
        return cv2.remap(image, self._x, self._y, interpolation)


@lru_cache(maxsize=4)
def _warp(source: Geometry, target: Geometry, scale: float) -> Warp:
    """Returns the warp between two geometries. One target plane unit is `scale` source units."""
    x, y = target.to_plane(*pixel_centres(target.shape))
    return Warp(source, *source.from_plane(x * scale, y * scale))


@lru_cache(maxsize=4)
def _polar_grid(fan: FanGeometry) -> PolarGeometry:
    """Returns a polar grid that covers the fan, and is about as fine as its pixels."""
    bins = max(2, round(fan.outer - fan.inner))
    beams = max(2, round(1.5 * fan.half_angle * fan.outer))
    return PolarGeometry.even((bins, beams), fov=2 * fan.half_angle, window=(fan.inner, fan.outer))


def to_polar(image: np.ndarray, geometry: Geometry) -> np.ndarray:
    """Returns the picture as range bins by beams, with the nearest bin in row 0."""
    if isinstance(geometry, FanGeometry):
        return _warp(geometry, _polar_grid(geometry), 1.0)(image)
    image = image if geometry.range_runs_down else image.T
    return np.ascontiguousarray(image if geometry.near in ("top", "left") else image[::-1])


def from_polar(polar: np.ndarray, geometry: Geometry, *, nearest: bool = False) -> np.ndarray:
    """Returns a picture from `to_polar` to the layout of `geometry`.

    With `nearest`, a fan is resampled by nearest neighbour, as a mask needs.
    """
    if isinstance(geometry, FanGeometry):
        return _warp(_polar_grid(geometry), geometry, 1.0)(polar, nearest=nearest)
    polar = polar if geometry.near in ("top", "left") else polar[::-1]
    return np.ascontiguousarray(polar if geometry.range_runs_down else polar.T)


@lru_cache(maxsize=4)
def _fan_warp(geometry: PolarGeometry, radius: int) -> tuple[Warp, FanGeometry]:
    """Returns the warp that draws a polar picture as a fan, and that fan's geometry."""
    inner, outer, first, last = geometry.sector
    half = max(abs(first), abs(last))
    hole = radius * inner / outer
    width = 2 * math.ceil(radius * math.sin(min(half, math.pi / 2)))
    height = math.ceil(radius - (hole if half < math.pi / 2 else radius) * math.cos(half))
    window = (inner, outer) if geometry.knows_range else None
    fan = FanGeometry((height, width), "bottom", (width / 2, radius), hole, radius, half, window)
    return _warp(geometry, fan, outer / radius), fan


def draw_fan(
    image: np.ndarray, geometry: PolarGeometry, radius: int = 512
) -> tuple[np.ndarray, FanGeometry]:
    """Draws a polar picture as a fan, and returns the drawing and its geometry.

    The fan's outer radius is `radius` pixels, and its apex is at the bottom.
    """
    warp, fan = _fan_warp(geometry, radius)
    return warp(image), fan
