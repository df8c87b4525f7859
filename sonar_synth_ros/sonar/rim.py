"""Fits a roughly known fan to its rim, at the picture's full resolution."""

from __future__ import annotations

import math
from dataclasses import replace

import cv2
import numpy as np

from .geometry import FanGeometry
from .outline import corner_values

_PROBES = 48
_MAX_SCATTER = 1.0


def _rim_offsets(
    image: np.ndarray, fan: FanGeometry, at: np.ndarray, out: np.ndarray
) -> np.ndarray:
    """How far outward of each point the rim lies, or NaN. Points and directions are x + iy."""
    reach = 8 + max(image.shape) // 40
    probes = at[:, None] + out[:, None] * np.arange(0.5 - reach, reach)
    px, py = (np.floor(each).astype(int) for each in fan.from_plane(probes.real, probes.imag))
    height, width = image.shape
    seen = (px >= 0) & (px < width) & (py >= 0) & (py < height)
    values = np.nan_to_num(image[py.clip(0, height - 1), px.clip(0, width - 1)].astype(np.float32))
    corners = np.nan_to_num(corner_values(image).astype(np.float32))
    contrast = np.abs(values - np.median(corners)) * seen
    painted = contrast > 0.35 * np.median(contrast[:, : reach // 3], axis=1, keepdims=True)
    # The step from painted to blank that most samples agree with.
    steps = np.cumsum(np.where(painted, 1, -1), axis=1).argmax(axis=1) + 1
    is_clear = (steps > 1) & (steps < seen.sum(axis=1))
    return np.where(is_clear, steps - reach, np.nan)


def _side(image: np.ndarray, fan: FanGeometry, sign: int) -> tuple[float, float] | None:
    """The x of a side where y is 0, and its slope. None unless it is sharp and straight."""
    along = complex(sign * math.sin(fan.half_angle), math.cos(fan.half_angle))
    out = np.full(_PROBES, -1j * sign * along)
    at = along * (fan.inner + np.linspace(0.12, 0.94, _PROBES) * (fan.outer - fan.inner))
    rim = at + out * _rim_offsets(image, fan, at, out)
    rim = rim[~np.isnan(rim)]
    if len(rim) < _PROBES / 2:
        return None
    points = np.c_[rim.real, rim.imag].astype(np.float32)
    dx, dy, x, y = cv2.fitLine(points, cv2.DIST_HUBER, 0, 0.01, 0.01).ravel().tolist()
    scatter = np.median(np.abs((rim.real - x) * dy - (rim.imag - y) * dx))
    return (x - y * dx / dy, dx / dy) if scatter < _MAX_SCATTER and dy else None


def fit_rim(image: np.ndarray, fan: FanGeometry) -> FanGeometry | None:
    """None if its sides are too faint to follow."""
    port, starboard = _side(image, fan, -1), _side(image, fan, 1)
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
    offsets = _rim_offsets(image, fitted, out * fitted.outer, out)
    offsets = offsets[~np.isnan(offsets)]
    if len(offsets) < _PROBES / 4 or np.ptp(np.quantile(offsets, (0.25, 0.75))) > 2 * _MAX_SCATTER:
        return fitted
    return replace(fitted, outer=fitted.outer + float(np.median(offsets)))
