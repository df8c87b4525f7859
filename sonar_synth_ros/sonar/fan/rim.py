"""Fits a roughly known fan to its rim, at the picture's full resolution."""

import math
from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from ..geometry import FanGeometry
from .outline import RINGING

_PROBES = 48
_MAX_SCATTER = 1.0
# Pixels that a rim may move and still be the same.
_LEEWAY = 2.0


def _rim_offsets(
    image: np.ndarray, surround: float, fan: FanGeometry, at: np.ndarray, out: np.ndarray
) -> np.ndarray:
    """How far outward of each point the rim lies, or NaN. Points and directions are x + iy."""
    reach = 8 + max(image.shape) // 40
    probes = at[:, None] + out[:, None] * np.arange(0.5 - reach, reach)
    px, py = (np.floor(each).astype(int) for each in fan.from_plane(probes.real, probes.imag))
    height, width = image.shape
    seen = (px >= 0) & (px < width) & (py >= 0) & (py < height)
    values = np.nan_to_num(image[py.clip(0, height - 1), px.clip(0, width - 1)].astype(np.float32))
    contrast = np.abs(values - np.nan_to_num(surround)) * seen
    painted = contrast > 0.35 * np.median(contrast[:, : reach // 3], axis=1, keepdims=True)
    # The step from painted to blank that most samples agree with.
    steps = np.cumsum(np.where(painted, 1, -1), axis=1).argmax(axis=1) + 1
    is_clear = (steps > 1) & (steps < seen.sum(axis=1))
    return np.where(is_clear, steps - reach, np.nan)


def _side(
    image: np.ndarray, surround: float, fan: FanGeometry, sign: int
) -> tuple[float, float] | None:
    """The x of a side where y is 0, and its slope. None unless it is sharp and straight."""
    along = complex(sign * math.sin(fan.half_angle), math.cos(fan.half_angle))
    out = np.full(_PROBES, -1j * sign * along)
    at = along * (fan.inner + np.linspace(0.12, 0.94, _PROBES) * (fan.outer - fan.inner))
    rim = at + out * _rim_offsets(image, surround, fan, at, out)
    rim = rim[~np.isnan(rim)]
    if len(rim) < _PROBES / 2:
        return None
    points = np.c_[rim.real, rim.imag].astype(np.float32)
    dx, dy, x, y = cv2.fitLine(points, cv2.DIST_HUBER, 0, 0.01, 0.01).ravel().tolist()
    scatter = np.median(np.abs((rim.real - x) * dy - (rim.imag - y) * dx))
    return (x - y * dx / dy, dx / dy) if scatter < _MAX_SCATTER and dy else None


@lru_cache(maxsize=8)
def _rim_pixels(fan: FanGeometry) -> tuple[np.ndarray, np.ndarray]:
    """Flat indices (inside and outside, two sides and the arc, probes), and which are in view."""
    shares = np.linspace(0.1, 0.95, _PROBES)
    along = 1j * np.exp(1j * fan.half_angle * np.array([[-1], [1]]))
    arc = 1j * np.exp(1j * fan.half_angle * (2 * shares - 1.05))
    at = np.vstack([along * (fan.inner + shares * (fan.outer - fan.inner)), arc * fan.outer])
    out = np.vstack([along * [[-1j], [1j]] * np.ones(_PROBES), arc])
    probes = np.stack([at - _LEEWAY * out, at + _LEEWAY * out])
    px, py = (np.floor(each).astype(int) for each in fan.from_plane(probes.real, probes.imag))
    seen = (px >= 0) & (px < fan.shape[1]) & (py >= 0) & (py < fan.shape[0])
    return (py * fan.shape[1] + px) * seen, seen


def shows_rim(image: np.ndarray, surround: float, fan: FanGeometry) -> bool:
    """Whether echoes still reach each edge of this fan, and stop there. Far quicker than a fit."""
    if image.shape != fan.shape:
        return False
    pixels, seen = _rim_pixels(fan)
    contrast = np.abs(image.take(pixels).astype(np.float32) - surround) * seen
    faintest = max(0.15 * contrast[0].mean(), RINGING * (image.dtype == np.uint8))
    inside, outside = (contrast > faintest).sum(axis=2)
    return bool((inside > _PROBES // 8).all() and (outside <= inside // 8).all())


def fit_rim(image: np.ndarray, surround: float, fan: FanGeometry) -> FanGeometry | None:
    """None if its sides are too faint to follow."""
    port, starboard = _side(image, surround, fan, -1), _side(image, surround, fan, 1)
    if port is None or starboard is None or starboard[1] <= port[1]:
        return None
    y = (port[0] - starboard[0]) / (starboard[1] - port[1])
    apex = fan.from_plane(np.array(port[0] + port[1] * y), np.array(y))
    fitted = replace(
        fan,
        apex=(float(apex[0]), float(apex[1])),
        inner=max(0.0, fan.inner - y),
        outer=fan.outer - y,
        half_angle=(math.atan(starboard[1]) - math.atan(port[1])) / 2,
    )
    out = 1j * np.exp(0.9j * np.linspace(-1, 1, _PROBES) * fitted.half_angle)
    offsets = _rim_offsets(image, surround, fitted, out * fitted.outer, out)
    offsets = offsets[~np.isnan(offsets)]
    if len(offsets) < _PROBES / 4 or np.ptp(np.quantile(offsets, (0.25, 0.75))) > 2 * _MAX_SCATTER:
        return fitted
    return replace(fitted, outer=fitted.outer + float(np.median(offsets)))
