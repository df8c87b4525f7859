"""Fits a roughly known fan to its rim, at the picture's full resolution."""

import math
from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from ..geometry import FanGeometry, in_picture
from .outline import RINGING

# The number of points at which each edge is probed.
_PROBES = 48
# A sharp edge's points lie within this median distance of its fit, in pixels.
_MAX_SCATTER = 1.0
# A rim may move by this many pixels and still be the same.
_LEEWAY = 2.0
# A sample is foreground if its contrast with the surround is above a share of that inside the fan.
# The first share serves to fit a rim, and the second to recognise a known one.
_FIT_CONTRAST, _CHECK_CONTRAST = 0.35, 0.15


def _pixels(fan: FanGeometry, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns the column and row of each point x + iy of the plane, and whether it is in view."""
    px, py = (np.floor(each).astype(int) for each in fan.from_plane(points.real, points.imag))
    return px, py, in_picture(fan.shape, px, py)


def _rim_offsets(
    image: np.ndarray, surround: float, fan: FanGeometry, at: np.ndarray, out: np.ndarray
) -> np.ndarray:
    """Returns how many pixels outward of each point the rim lies, or NaN where it is unclear.

    The points `at` and their outward directions `out` are x + iy in the fan's plane.
    """
    reach = 8 + max(image.shape) // 40
    px, py, seen = _pixels(fan, at[:, None] + out[:, None] * np.arange(0.5 - reach, reach))
    height, width = image.shape
    values = np.nan_to_num(image[py.clip(0, height - 1), px.clip(0, width - 1)].astype(np.float32))
    contrast = np.abs(values - np.nan_to_num(surround)) * seen
    foreground = contrast > _FIT_CONTRAST * np.median(
        contrast[:, : reach // 3], axis=1, keepdims=True
    )
    # The rim is the step from foreground to surround that most samples agree with.
    steps = np.cumsum(np.where(foreground, 1, -1), axis=1).argmax(axis=1) + 1
    is_clear = (steps > 1) & (steps < seen.sum(axis=1))
    return np.where(is_clear, steps - reach, np.nan)


def _fit_side(
    image: np.ndarray, surround: float, fan: FanGeometry, sign: int
) -> tuple[float, float] | None:
    """Fits a line to the fan's port (`sign` -1) or starboard (1) side.

    Returns its x where y is 0 and its slope dx/dy, or None unless the side is sharp and straight.
    """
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
    """Returns the flat indices of pixels on either side of the rim, and which are in view.

    Both have the shape (2, 3, probes): inside and outside, for the two sides and the arc.
    """
    shares = np.linspace(0.1, 0.95, _PROBES)
    along = 1j * np.exp(1j * fan.half_angle * np.array([[-1], [1]]))
    arc = 1j * np.exp(1j * fan.half_angle * (2 * shares - 1.05))
    at = np.vstack([along * (fan.inner + shares * (fan.outer - fan.inner)), arc * fan.outer])
    out = np.vstack([along * [[-1j], [1j]] * np.ones(_PROBES), arc])
    px, py, seen = _pixels(fan, np.stack([at - _LEEWAY * out, at + _LEEWAY * out]))
    return (py * fan.shape[1] + px) * seen, seen


def shows_rim(image: np.ndarray, surround: float, fan: FanGeometry) -> bool:
    """Returns whether echoes still reach each edge of this fan, and stop there.

    This is far quicker than a fit. `surround` is the pixel value around the fan.
    """
    if image.shape != fan.shape:
        return False
    pixels, seen = _rim_pixels(fan)
    contrast = np.abs(image.take(pixels).astype(np.float32) - surround) * seen
    faintest = max(_CHECK_CONTRAST * contrast[0].mean(), RINGING * (image.dtype == np.uint8))
    inside, outside = (contrast > faintest).sum(axis=2)
    return bool((inside > _PROBES // 8).all() and (outside <= inside // 8).all())


def fit_rim(image: np.ndarray, surround: float, fan: FanGeometry) -> FanGeometry | None:
    """Returns a rough fan refined to the picture's edges, or None if its sides are too faint.

    `surround` is the pixel value around the fan. An arc that is unclear is not refined.
    """
    port, starboard = _fit_side(image, surround, fan, -1), _fit_side(image, surround, fan, 1)
    if port is None or starboard is None or starboard[1] <= port[1]:
        return None
    y = (port[0] - starboard[0]) / (starboard[1] - port[1])
    px, py = map(float, fan.from_plane(np.array(port[0] + port[1] * y), np.array(y)))
    inner, outer = max(0.0, fan.inner - y), fan.outer - y
    half_angle = (math.atan(starboard[1]) - math.atan(port[1])) / 2
    fitted = replace(fan, apex=(px, py), inner=inner, outer=outer, half_angle=half_angle)
    out = 1j * np.exp(0.9j * np.linspace(-1, 1, _PROBES) * fitted.half_angle)
    offsets = _rim_offsets(image, surround, fitted, out * fitted.outer, out)
    offsets = offsets[~np.isnan(offsets)]
    if len(offsets) < _PROBES / 4 or np.ptp(np.quantile(offsets, (0.25, 0.75))) > 2 * _MAX_SCATTER:
        return fitted
    return replace(fitted, outer=fitted.outer + float(np.median(offsets)))
