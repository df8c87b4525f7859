"""Pictures from one layout to another."""

import math
from functools import lru_cache

import cv2
import numpy as np

from .geometry import FanGeometry, Geometry, PolarGeometry, pixel_centres

_NOWHERE = -9


class Warp:
    """A reusable resampling: each output pixel shows the source at (px, py), or else 0."""

    def __init__(self, source: Geometry, px: np.ndarray, py: np.ndarray) -> None:
        self.valid = source.covers(px, py)
        self._x, self._y = (
            np.where(self.valid, (p - 0.5).clip(0, side - 1), _NOWHERE).astype(np.float32)
            for p, side in zip((px, py), source.shape[::-1], strict=True)
        )

    def __call__(self, image: np.ndarray, *, nearest: bool = False) -> np.ndarray:
        return cv2.remap(
            image, self._x, self._y, cv2.INTER_NEAREST if nearest else cv2.INTER_LINEAR
        )


@lru_cache(maxsize=4)
def _warp(source: Geometry, target: Geometry, scale: float) -> Warp:
    """`scale` is the source's plane units for one of the target's."""
    x, y = target.to_plane(*pixel_centres(target.shape))
    return Warp(source, *source.from_plane(x * scale, y * scale))


@lru_cache(maxsize=4)
def _unrolled(fan: FanGeometry) -> PolarGeometry:
    """A polar grid about as fine as the fan's pixels."""
    bins = max(2, round(fan.outer - fan.inner))
    beams = max(2, round(1.5 * fan.half_angle * fan.outer))
    return PolarGeometry.even((bins, beams), fov=2 * fan.half_angle, window=(fan.inner, fan.outer))


def to_polar(image: np.ndarray, geometry: Geometry) -> np.ndarray:
    """The picture with range running down from row 0."""
    if isinstance(geometry, FanGeometry):
        return _warp(geometry, _unrolled(geometry), 1.0)(image)
    image = image if geometry.range_runs_down else image.T
    return np.ascontiguousarray(image if geometry.near in ("top", "left") else image[::-1])


def from_polar(polar: np.ndarray, geometry: Geometry, *, nearest: bool = False) -> np.ndarray:
    """The inverse of `to_polar`."""
    if isinstance(geometry, FanGeometry):
        return _warp(_unrolled(geometry), geometry, 1.0)(polar, nearest=nearest)
    polar = polar if geometry.near in ("top", "left") else polar[::-1]
    return np.ascontiguousarray(polar if geometry.range_runs_down else polar.T)


@lru_cache(maxsize=4)
def _rolled_up(geometry: PolarGeometry, radius: int) -> tuple[Warp, FanGeometry]:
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
    """A polar picture as a fan of `radius` pixels with its apex at the bottom."""
    warp, fan = _rolled_up(geometry, radius)
    return warp(image), fan
