"""Random draws that the simulator shares."""

from __future__ import annotations

import math

from numpy.random import Generator


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def decibels(rng: Generator, low: float, high: float) -> float:
    """A power ratio, uniform in decibels."""
    return float(10 ** (rng.uniform(low, high) / 10))


def chance(rng: Generator, probability: float) -> bool:
    return rng.random() < probability
