"""Models the seabed's relief and reflectivity as tiles that repeat without a seam."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from .sampling import chance, decibels, log_uniform

TILE = 256
"""The side of a tile, in cells. It must be a power of two."""
# The number of different tiles of each kind.
_VARIANTS = 12


def _fractal_noise(rng: Generator, slope: float, finest: float) -> np.ndarray:
    """Draws a tile of noise with a standard deviation of 1, whose spectrum falls with `slope`.

    It has no detail finer than `finest` cells.
    """
    frequency = np.hypot(np.fft.fftfreq(TILE)[:, None], np.fft.rfftfreq(TILE))
    spectrum = (frequency + 0.01) ** -slope * np.exp(-((frequency * finest) ** 2))
    return _standardised(np.fft.irfft2(np.fft.rfft2(rng.standard_normal((TILE, TILE))) * spectrum))


def _standardised(tile: np.ndarray) -> np.ndarray:
    return (tile - tile.mean()) / tile.std()


@cache
def texture(kind: str, variant: int) -> np.ndarray:
    """Returns a square tile with a mean of 0, which is always the same for a kind and variant.

    The kinds of relief (ripples, rocky and rough) have a slope of about 1 a cell. The others
    (patches, grain and scratches) have a standard deviation of 1.
    """
    rng = np.random.default_rng([variant, *kind.encode()])
    if kind == "patches":
        tile = _fractal_noise(rng, rng.uniform(1, 2), 3)
        tile = np.tanh(3 * tile) if variant % 3 == 0 else tile
    elif kind == "grain":
        tile = _fractal_noise(rng, rng.uniform(0, 1), 2)
        tile = np.maximum(tile, 1.2) if variant % 3 == 0 else tile
    elif kind == "scratches":
        tile = np.zeros((TILE, TILE))
        for _ in range(rng.integers(20, 120)):
            steps = rng.normal(0, 6, 2) + rng.normal(0, 3, (5, 2))
            line = rng.uniform(0, TILE, 2) + np.cumsum(steps, axis=0)
            cv2.polylines(tile, [line.astype(np.int32)], False, rng.uniform(0.2, 1))
        tile = _standardised(cv2.GaussianBlur(tile, (3, 3), 0)) + 0.7 * _fractal_noise(rng, 0.8, 2)
    elif kind == "ripples":
        phase = np.arange(TILE) * 2 * np.pi * rng.integers(10, 30) / TILE
        phase = phase + rng.uniform(1.5, 4) * _fractal_noise(rng, 2, 25)
        tile = np.sin(phase) + _fractal_noise(rng, 2, 8)
    elif kind == "rocky":
        tile = np.maximum(_fractal_noise(rng, rng.uniform(1.3, 2), 7), rng.uniform(-0.5, 1.2))
    else:
        tile = _fractal_noise(rng, rng.uniform(1.5, 2.5), 4)
    relief = kind in ("ripples", "rocky", "rough")
    spread = np.diff(tile).std() if relief else tile.std()
    return ((tile - tile.mean()) / spread).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Floor:
    """A seabed of three layers: relief, broad patches of reflectivity, and fine grain."""

    tiles: np.ndarray
    """The texture of each layer, as (3, `TILE`, `TILE`)."""
    placement: np.ndarray
    """A row for each layer: the cosine and sine of its rotation, both scaled to cells a metre;
    its x and y offsets in cells; and its amplitude."""
    reflectivity: float
    """The power of the floor's echo, relative to a typical target's."""
    mirror: float
    """The share of an object's echo that returns by way of the floor."""

    @staticmethod
    def random(rng: Generator, size: float) -> Floor:
        """Draws a floor whose detail suits a view that is `size` metres long."""
        relief = str(rng.choice(("rough", "ripples", "rocky"), p=(0.55, 0.12, 0.33)))
        slope = log_uniform(rng, 0.004, 0.12) if relief == "rough" else log_uniform(rng, 0.04, 0.35)
        relief_cell = size / log_uniform(rng, 110, 550)
        patch_cell, contrast = size / log_uniform(rng, 40, 250), log_uniform(rng, 0.1, 1.0)
        if chance(rng, 0.15):  # This looks like stones and weed on sand.
            patch_cell, contrast = size / log_uniform(rng, 200, 500), rng.uniform(0.7, 1.6)
        grain = "scratches" if chance(rng, 0.25) else "grain"
        layers = (
            (relief, relief_cell, slope * relief_cell),
            ("patches", patch_cell, contrast),
            (grain, size / log_uniform(rng, 200, 600), log_uniform(rng, 0.05, 0.7)),
        )
        tiles, placement = [], []
        for kind, cell, amplitude in layers:
            angle = rng.uniform(0, 2 * math.pi)
            tiles.append(texture(kind, int(rng.integers(_VARIANTS))))
            offset = rng.uniform(0, TILE, 2)
            placement.append((math.cos(angle) / cell, math.sin(angle) / cell, *offset, amplitude))
        reflectivity = 0.0 if chance(rng, 0.04) else decibels(rng, -24, -2)
        mirror = decibels(rng, -22, -5) if chance(rng, 0.6) else 0.0
        return Floor(np.stack(tiles), np.array(placement), reflectivity, mirror)
