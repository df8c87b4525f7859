"""Samples of any type and gain to one 8-bit scale."""

import math
from functools import lru_cache

import cv2
import numpy as np

from .geometry import FanGeometry, Geometry, PlainGeometry, PolarGeometry, pixel_centres

_SAMPLES = 16_000
_BLACK, _WHITE = 0.005, 0.999
_MEDIAN_LEVEL = 0.3
_GAMMA_LIMITS = 0.4, 1.5
_MAX_FADE = 10
_STRIP = 2**16
# A power of zero takes four times as long.
_NEXT_TO_NOTHING = 1e-12
_LEVELS = np.arange(256)[None]


def _range_compensated(image: np.ndarray, geometry: PolarGeometry) -> np.ndarray:
    """Wide integers are raw amplitudes, which may fade with range past what 8 bits can show."""
    across = int(geometry.range_runs_down)
    samples = image.astype(np.float32)
    some = samples[:, ::8] if across else samples[::8]
    level = np.median(some, axis=across, keepdims=True).clip(min=1)
    level = np.exp(cv2.blur(np.log(level), (15, 15), borderType=cv2.BORDER_REPLICATE))
    return samples / level if level.max() > _MAX_FADE * np.median(level) else image


def _unpadded(tile: np.ndarray) -> np.ndarray:
    """A tile from a mosaic's edge fills one corner, and is black elsewhere."""
    rows, columns = (np.count_nonzero(tile, axis=axis) > 0 for axis in (1, 0))
    content = tile[rows][:, columns]
    in_corner = rows[[0, -1]].any() and columns[[0, -1]].any()
    return content if in_corner and content.min() < content.max() else tile


@lru_cache(maxsize=8)
def _within(fan: FanGeometry, step: int) -> np.ndarray:
    px, py = pixel_centres(fan.shape)
    return fan.covers(px[:, ::step], py[::step])


def _quantiles(sample: np.ndarray) -> list[float]:
    """Black, the median and white, of its finite values."""
    ranked = sample.ravel() if sample.dtype.kind != "f" else sample[np.isfinite(sample)]
    if not ranked.size:
        return [0.0] * 3
    ranks = [int(share * ranked.size) for share in (_BLACK, 0.5, _WHITE)]
    if ranked.dtype == np.uint8:
        below = cv2.calcHist([ranked[None]], [0], None, [256], [0, 256]).cumsum()
        return below.searchsorted(ranks, "right").tolist()
    return np.sort(ranked.astype(np.float32))[ranks].tolist()


def _curve(values: np.ndarray, low: float, high: float, gamma: float) -> np.ndarray:
    unit = np.subtract(values, low, dtype=np.float32)
    unit /= high - low
    unit = cv2.patchNaNs(unit.clip(_NEXT_TO_NOTHING, 1, out=unit), _NEXT_TO_NOTHING)
    return cv2.convertScaleAbs(cv2.pow(unit, gamma, unit), alpha=255)


def scale_intensity(image: np.ndarray, geometry: Geometry | None = None) -> np.ndarray:
    """Stretch between two quantiles, then bend so that the median is a dark grey.

    A fan's surround and a tile's padding are left out of the statistics. NaN becomes black.
    """
    if isinstance(geometry, PolarGeometry) and image.dtype in (np.uint32, np.uint64):
        image = _range_compensated(image, geometry)
    step = max(1, math.isqrt(image.size // _SAMPLES))
    sample = image[::step, ::step]
    if isinstance(geometry, FanGeometry):
        sample = sample[_within(geometry, step)]
    elif isinstance(geometry, PlainGeometry):
        sample = _unpadded(sample)
    low, median, high = _quantiles(sample)
    if high <= low:  # A small target on a noise-free background.
        high = float(image[np.isfinite(image)].astype(np.float32).max(initial=low))
    if high <= low:
        return np.zeros(image.shape, np.uint8)
    level = min(max((median - low) / (high - low), 1e-3), 0.99)
    gamma = min(max(math.log(_MEDIAN_LEVEL) / math.log(level), _GAMMA_LIMITS[0]), _GAMMA_LIMITS[1])
    if image.dtype == np.uint8:
        return cv2.LUT(image, _curve(_LEVELS, low, high, gamma))
    # In strips, whose floats stay in the cache.
    rows = max(1, _STRIP // image.shape[1])
    strips = (image[top : top + rows] for top in range(0, len(image), rows))
    return np.vstack([_curve(strip, low, high, gamma) for strip in strips])
