"""Random draws that the simulator shares."""

import math

import cv2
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


def bump(count: int, centre: float, width: float) -> np.ndarray:
    """A bell curve of height 1, whose centre and width are shares of its length."""
    return np.exp(-np.minimum(((np.linspace(0, 1, count) - centre) / width) ** 2, 30))


def blotches(
    rng: Generator, shape: tuple[int, ...], cells: tuple[float, float], spread: float
) -> np.ndarray:
    """A smooth log-normal picture with a mean near 1, and this many blotches down and across."""
    down, across = (max(2, round(each)) for each in cells)
    coarse = np.exp(spread * rng.standard_normal((down, across), np.float32) - spread**2 / 2)
    return cv2.resize(coarse, (shape[1], shape[0]))
