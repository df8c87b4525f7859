"""Pictures from one layout to another."""

from __future__ import annotations

import math
from functools import lru_cache

import cv2
import numpy as np

from .geometry import FanGeometry, Geometry, PolarGeometry, pixel_centres


class Warp:
    """A reusable resampling: each output pixel shows the input at (px, py), or 0 if not valid."""

    def __init__(self, px: np.ndarray, py: np.ndarray, valid: np.ndarray) -> None:
        self.valid = valid
        # OpenCV takes twice as long over a point outside the input.
        self._x, self._y = (np.where(valid, p - 0.5, 0).astype(np.float32) for p in (px, py))
        self._keep = valid.astype(np.uint8)

    def __call__(self, image: np.ndarray, *, nearest: bool = False) -> np.ndarray:
        method = cv2.INTER_NEAREST if nearest else cv2.INTER_LINEAR
        warped = cv2.remap(image, self._x, self._y, method, borderMode=cv2.BORDER_REPLICATE)
        return cv2.copyTo(warped, self._keep, np.zeros_like(warped))


@lru_cache(maxsize=4)
def _warp(source: Geometry, target: Geometry, scale: float) -> Warp:
    """`scale` is the source's plane units for one of the target's."""
    x, y = target.to_plane(*pixel_centres(target.shape))
    px, py = source.from_plane(x * scale, y * scale)
    return Warp(px, py, source.covers(px, py))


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


def draw_fan(
    image: np.ndarray, geometry: PolarGeometry, radius: int = 512
) -> tuple[np.ndarray, FanGeometry]:
    """A polar picture as a fan of `radius` pixels with its apex at the bottom."""
    inner, outer, first, last = geometry.sector
    half = max(abs(first), abs(last))
    hole = radius * inner / outer
    width = 2 * math.ceil(radius * math.sin(min(half, math.pi / 2)))
    height = math.ceil(radius - (hole if half < math.pi / 2 else radius) * math.cos(half))
    window = (inner, outer) if geometry.knows_range else None
    fan = FanGeometry((height, width), "bottom", (width / 2, radius), hole, radius, half, window)
    return _warp(geometry, fan, outer / radius)(image), fan
