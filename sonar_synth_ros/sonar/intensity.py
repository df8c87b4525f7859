"""Scales samples of any type and gain to one common 8-bit scale."""

import math
from functools import lru_cache

import cv2
import numpy as np

from .geometry import FanGeometry, Geometry, PlainGeometry, PolarGeometry

# About this many pixels are sampled for the quantiles.
_SAMPLES = 16_000
# The quantiles that become black and white.
_BLACK, _WHITE = 0.005, 0.999
# The share of full scale to which gamma takes the median, as far as its limits allow.
_MEDIAN_LEVEL = 0.3
_MIN_GAMMA, _MAX_GAMMA = 0.4, 1.5
# Amplitudes are compensated if the brightest range's level is over this many times the median's.
_MAX_FADE = 10
# The number of pixels in a strip that is scaled at once.
_STRIP = 2**16
# This stands in for zero, since raising zero to a power takes four times as long.
_EPSILON = 1e-12
_LEVELS = np.arange(256)[None]
_fan_mask = lru_cache(maxsize=8)(FanGeometry.mask)


def _range_compensated(image: np.ndarray, geometry: PolarGeometry) -> np.ndarray:
    """Divides each range bin by its typical level, if the image fades strongly with range.

    Wide integers are raw amplitudes, which may fade past what 8 bits can show.
    """
    across = int(geometry.range_runs_down)
    samples = image.astype(np.float32)
    sparse = samples[:, ::8] if across else samples[::8]
    level = np.median(sparse, axis=across, keepdims=True).clip(min=1)
    level = np.exp(cv2.blur(np.log(level), (15, 15), borderType=cv2.BORDER_REPLICATE))
    return samples / level if level.max() > _MAX_FADE * np.median(level) else image


def _unpadded(tile: np.ndarray) -> np.ndarray:
    """Removes the black padding of a tile from a mosaic's edge, which fills only one corner."""
    rows, columns = (np.count_nonzero(tile, axis=axis) > 0 for axis in (1, 0))
    content = tile[rows][:, columns]
    in_corner = rows[[0, -1]].any() and columns[[0, -1]].any()
    return content if in_corner and content.min() < content.max() else tile


def _quantiles(sample: np.ndarray) -> list[float]:
    """Returns the black point, the median and the white point of a sample's finite values."""
    ranked = sample.ravel() if sample.dtype.kind != "f" else sample[np.isfinite(sample)]
    if not ranked.size:
        return [0.0] * 3
    ranks = [int(share * ranked.size) for share in (_BLACK, 0.5, _WHITE)]
    if ranked.dtype == np.uint8:
        below = cv2.calcHist([ranked[None]], [0], None, [256], [0, 256]).cumsum()
        return below.searchsorted(ranks, "right").tolist()
    return np.sort(ranked.astype(np.float32))[ranks].tolist()


def _curve(values: np.ndarray, low: float, high: float, gamma: float) -> np.ndarray:
    """Maps values from `low` to `high` onto 0 to 255, through a gamma curve."""
    unit = np.subtract(values, low, dtype=np.float32)
    unit /= high - low
    unit = cv2.patchNaNs(unit.clip(_EPSILON, 1, out=unit), _EPSILON)
    return cv2.convertScaleAbs(cv2.pow(unit, gamma, unit), alpha=255)


def scale_intensity(image: np.ndarray, geometry: Geometry | None = None) -> np.ndarray:
    """Returns a 2-D image on the common 8-bit scale.

    It is stretched between two quantiles, and a gamma curve then makes the median a dark grey.
    Given a `geometry`, a fan's surround and a tile's padding are left out of the statistics, and
    raw polar amplitudes are compensated for range. NaN becomes black.
    """
    if isinstance(geometry, PolarGeometry) and image.dtype in (np.uint32, np.uint64):
        image = _range_compensated(image, geometry)
    step = max(1, math.isqrt(image.size // _SAMPLES))
    sample = image[::step, ::step]
    if isinstance(geometry, FanGeometry):
        sample = sample[_fan_mask(geometry, step)]
    elif isinstance(geometry, PlainGeometry):
        sample = _unpadded(sample)
    low, median, high = _quantiles(sample)
    if high <= low:  # The frame may show a small target on a noise-free background.
        high = float(image[np.isfinite(image)].astype(np.float32).max(initial=low))
    if high <= low:
        return np.zeros(image.shape, np.uint8)
    level = min(max((median - low) / (high - low), 1e-3), 0.99)
    gamma = min(max(math.log(_MEDIAN_LEVEL) / math.log(level), _MIN_GAMMA), _MAX_GAMMA)
    if image.dtype == np.uint8:
        return cv2.LUT(image, _curve(_LEVELS, low, high, gamma))
    # Working in strips keeps the floats in the cache.
    rows = max(1, _STRIP // image.shape[1])
    strips = (image[top : top + rows] for top in range(0, len(image), rows))
    return np.vstack([_curve(strip, low, high, gamma) for strip in strips])
