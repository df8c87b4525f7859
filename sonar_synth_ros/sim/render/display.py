"""Models how a sonar turns echo power into the 8-bit image that it sends or saves."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from ..sampling import chance, log_uniform

# This is 10 / ln(10), which turns the natural logarithm of a power into decibels.
_DECIBELS_PER_NEPER = 4.343
# The quantile of a ping's power that is shown at `brightness`.
_PEAK_QUANTILE = 0.999


@dataclass(frozen=True)
class Display:
    """A logarithmic or power-law mapping from power to grey levels, with optional JPEG loss."""

    dynamic_range_db: float | None
    """The decibels that a logarithmic display spans, or None for a power-law display."""
    gamma: float
    brightness: float
    """The level of the brightest echoes, as a share of white. A dark picture has few levels."""
    jpeg_quality: int | None = None

    @staticmethod
    def random(rng: Generator) -> Display:
        """Draws a logarithmic, power-law or dark linear display."""
        quality = int(rng.integers(55, 96)) if chance(rng, 0.2) else None
        brightness = rng.uniform(0.6, 1.35)
        if chance(rng, 0.5):
            return Display(rng.uniform(32, 65), rng.uniform(0.8, 1.4), brightness, quality)
        if chance(rng, 0.4):  # This shows linear amplitudes, with headroom for the strongest echo.
            return Display(None, 0.5, log_uniform(rng, 0.15, 0.8), quality)
        return Display(None, rng.uniform(0.25, 0.6), brightness, quality)

    def show(self, level: np.ndarray) -> np.ndarray:
        """Returns the picture of `level`, the natural logarithm of power, which it overwrites."""
        ranked = np.sort(level[::3, ::3], axis=None)
        peak = float(ranked[int(_PEAK_QUANTILE * ranked.size)])
        if self.dynamic_range_db is None:
            level -= peak
            level *= self.gamma
            shown = np.exp(level, out=level)
        else:
            # The threshold stays under the median, as an operator would set it.
            least = 1.1 * (peak - float(ranked[ranked.size // 2]))
            span = max(self.dynamic_range_db / _DECIBELS_PER_NEPER, least)
            level -= peak - span
            level /= span
            shown = cv2.pow(np.maximum(level, 1e-6, out=level), self.gamma, level)
        picture = cv2.convertScaleAbs(shown, alpha=255 * self.brightness)
        if self.jpeg_quality is None:
            return picture
        _, stored = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, self.jpeg_quality])
        return np.asarray(cv2.imdecode(stored, cv2.IMREAD_GRAYSCALE))
