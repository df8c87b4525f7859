"""Random draws that the simulator shares."""

from __future__ import annotations

import math

import numpy as np
from numpy.random import Generator


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def decibels(rng: Generator, low: float, high: float) -> float:
    """A power ratio, uniform in decibels."""
    return float(10 ** (rng.uniform(low, high) / 10))


def chance(rng: Generator, probability: float) -> bool:
    return rng.random() < probability


def wobble(rng: Generator, count: int, knots: int) -> np.ndarray:
    """A smooth random curve with a spread of about 1."""
    return np.interp(np.linspace(0, knots, count), np.arange(knots + 1), rng.normal(size=knots + 1))
