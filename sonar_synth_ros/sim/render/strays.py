"""Adds strays: irregular echoes that no mesh gives, like those of torn nets, scrap and shoals."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from ...sonar import Annotation
from ..sampling import chance, decibels, log_uniform
from ..sensor import Sensor
from .echoes import Echoes, effective_power

# The side of the square on which a stray is drawn, in pixels.
_SIDE = 64


def _stray_patch(rng: Generator) -> np.ndarray:
    """Draws a square of strokes and dotted trails, with delayed repeats. Range runs down."""
    patch = np.zeros((_SIDE, _SIDE), np.float32)
    curl = rng.choice([0.0, 0.15, 0.4], p=(0.2, 0.4, 0.4))
    for _ in range(rng.integers(1, 5)):
        heading = rng.choice([0, np.pi / 2, rng.uniform(0, 7)], p=(0.3, 0.1, 0.6))
        heading += np.cumsum(rng.normal(0, curl, 16))
        path = np.cumsum(np.c_[np.cos(heading), np.sin(heading)], axis=0) * rng.uniform(1, 3.5)
        path += rng.normal(_SIDE / 2, 7, 2) - path.mean(axis=0)
        level = decibels(rng, -10, 0)
        if chance(rng, 0.6):
            cv2.polylines(patch, [path.astype(np.int32)], False, level, int(rng.integers(1, 5)))
        else:
            dots = path.repeat(3, axis=0) + rng.normal(0, rng.uniform(0.5, 4), (48, 2))
            x, y = dots.astype(int).clip(0, _SIDE - 1).T
            patch[y, x] += 4 * level * rng.exponential(size=len(dots))
    cells = int(rng.integers(4, 30))
    mottle = cv2.resize(rng.standard_normal((cells, cells), np.float32), patch.shape)
    patch *= np.exp(rng.uniform(0.3, 1.8) * mottle)
    # A straight stroke and its echo would look like a bottle's two walls.
    for _ in range(rng.integers(0, 4) if curl else 0):
        delay = rng.integers(2, 12)
        patch[delay:] += decibels(rng, -12, -2) * patch[:-delay]
    halo = cv2.blur(patch, tuple(rng.integers(1, 16, 2).tolist()))
    return patch + decibels(rng, -15, 3) * halo


def with_strays(
    rng: Generator, echoes: Echoes, sensor: Sensor, count: int, label: str | None
) -> Echoes:
    """Returns the echoes with up to `count` strays added, each clear of every target.

    With a `label`, the strays become targets too.
    """
    bodies, targets = echoes.bodies.copy(), list(echoes.targets)
    for _ in range(count):
        size, along = log_uniform(rng, 0.05, 0.45), rng.uniform(0.1, 1)
        arc = (sensor.window[0] + along * sensor.length) * sensor.fov
        height = max(2, round(size * sensor.bins))
        width = max(2, round(min(size * sensor.length / arc, 1) * sensor.beams))
        top = int(along * sensor.bins) - height // 2
        left = int(rng.integers(sensor.beams)) - width // 2
        y0, y1 = max(top, 0), min(top + height, sensor.bins)
        x0, x1 = max(left, 0), min(left + width, sensor.beams)
        taken = (truth.box for truth, _ in targets)
        if any(b[0] < x1 and x0 < b[2] and b[1] < y1 and y0 < b[3] for b in taken):
            continue
        patch = cv2.resize(_stray_patch(rng), (width, height), interpolation=cv2.INTER_AREA)
        patch = decibels(rng, -6, 14) * np.maximum(patch, 0)
        shown = patch[y0 - top : y1 - top, x0 - left : x1 - left]
        mask = np.zeros(bodies.shape, bool)
        mask[y0:y1, x0:x1] = shown > patch.mean()
        if label and (cells := np.count_nonzero(mask)):
            stray = Annotation.from_mask(label, mask, visibility=float(shown.sum() / patch.sum()))
            excess = effective_power(shown.sum() / cells, cells) - bodies[mask].mean() / 2
            targets.append((stray, excess))
        bodies[y0:y1, x0:x1] += shown
    return replace(echoes, bodies=bodies, targets=targets)
