"""Draws the random numbers, curves and textures that the simulator's parts share."""

import math

import cv2
import numpy as np
from numpy.random import Generator


def log_uniform(rng: Generator, low: float, high: float) -> float:
    """Draws a number between `low` and `high` whose logarithm is uniform."""
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def decibels(rng: Generator, low: float, high: float) -> float:
    """Draws a power ratio that is uniform in decibels, from `low` to `high` dB."""
    return float(10 ** (rng.uniform(low, high) / 10))


def chance(rng: Generator, probability: float) -> bool:
    """Returns True with the given probability."""
    return rng.random() < probability


def wobble(rng: Generator, count: int, knots: int) -> np.ndarray:
    """Draws `count` samples of a random curve with a standard deviation of about 1.

    The curve has `knots` straight pieces, so fewer of them make it smoother.
    """
    return np.interp(np.linspace(0, knots, count), np.arange(knots + 1), rng.normal(size=knots + 1))


def bell(offset: np.ndarray, width: float) -> np.ndarray:
    """Returns a bell curve that is 1 at an offset of 0, and 1/e at an offset of `width`."""
    return np.exp(-np.minimum((offset / width) ** 2, 30))


def bump(count: int, centre: float, width: float) -> np.ndarray:
    """Returns `count` samples of a bell curve of height 1.

    `centre` and `width` are shares of the curve's whole length.
    """
    return bell(np.linspace(0, 1, count) - centre, width)


def blotches(
    rng: Generator, shape: tuple[int, ...], cells: tuple[float, float], spread: float
) -> np.ndarray:
    """Draws a smooth log-normal texture with a mean near 1.

    `cells` is the number of blotches down and across, and `spread` is the standard deviation of
    their logarithm.
    """
    down, across = (max(2, round(each)) for each in cells)
    coarse = np.exp(spread * rng.standard_normal((down, across), np.float32) - spread**2 / 2)
    return cv2.resize(coarse, (shape[1], shape[0]))
