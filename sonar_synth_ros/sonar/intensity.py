"""Samples of any type and gain to one 8-bit scale."""

from __future__ import annotations

import math

import cv2
import numpy as np

from .geometry import FanGeometry, Geometry, PlainGeometry, PolarGeometry, pixel_centres

_SAMPLES = 16_000
_BLACK, _WHITE = 0.005, 0.999
_MEDIAN_LEVEL = 0.3
_GAMMA_LIMITS = 0.4, 1.5
_MAX_FADE = 10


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


def scale_intensity(image: np.ndarray, geometry: Geometry | None = None) -> np.ndarray:
    """Stretch between two quantiles, then bend so that the median is a dark grey.

    A fan's surround and a tile's padding are left out of the statistics. NaN becomes black.
    """
    if isinstance(geometry, PolarGeometry) and image.dtype in (np.uint32, np.uint64):
        image = _range_compensated(image, geometry)
    step = max(1, math.isqrt(image.size // _SAMPLES))
    sample = image[::step, ::step]
    if isinstance(geometry, FanGeometry):
        px, py = pixel_centres(geometry.shape)
        sample = sample[geometry.covers(px[:, ::step], py[::step])]
    elif isinstance(geometry, PlainGeometry):
        sample = _unpadded(sample)
    sample = np.sort(sample[np.isfinite(sample)].astype(np.float32))
    if not sample.size:
        return np.zeros(image.shape, np.uint8)
    low, median, high = (float(sample[int(q * sample.size)]) for q in (_BLACK, 0.5, _WHITE))
    if high <= low:  # A small target on a noise-free background.
        high = float(image[np.isfinite(image)].max())
    if high <= low:
        return np.zeros(image.shape, np.uint8)
    level = min(max((median - low) / (high - low), 1e-3), 0.99)
    gamma = float(np.clip(math.log(_MEDIAN_LEVEL) / math.log(level), *_GAMMA_LIMITS))

    def curve(values: np.ndarray) -> np.ndarray:
        unit = np.fmin(np.fmax((values.astype(np.float32) - low) / (high - low), 0), 1)
        return (unit**gamma * 255 + 0.5).astype(np.uint8)

    return cv2.LUT(image, curve(np.arange(256))) if image.dtype == np.uint8 else curve(image)
