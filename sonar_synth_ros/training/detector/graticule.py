"""Draws the range rings, bearing lines and text that a sonar's viewer lays over a ping."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from ...sonar import Canvas, PolarGeometry


def with_graticule(rng: Generator, canvas: Canvas, image: np.ndarray) -> np.ndarray:
    """Returns a canvas's picture with random marks, as a screenshot would show it.

    None of the marks is labelled as an object. A canvas that is not of a polar ping gets text
    alone.
    """
    geometry, ink = canvas.geometry, np.zeros_like(image)

    def write(x: float, y: float) -> None:
        text = f"{rng.uniform(0, 40):.{rng.integers(2)}f}{rng.choice(['', 'm', ' m', ' M'])}"
        font, size = int(rng.choice([0, 2])), rng.uniform(0.2, 0.55)
        cv2.putText(ink, text, (round(x), round(y)), font, size, 255, 1, cv2.LINE_AA)

    def line(distances: np.ndarray, bearings: np.ndarray) -> np.ndarray:
        pixels = geometry.from_plane(distances * np.sin(bearings), distances * np.cos(bearings))
        points = np.column_stack(canvas.from_input(*pixels))
        cv2.polylines(ink, [points.round().astype(np.int32)], False, 255, 1, cv2.LINE_AA)
        return points

    if isinstance(geometry, PolarGeometry):
        inner, outer, first, last = geometry.sector
        labelled = int(rng.choice([0, 24, 47]))
        for distance in np.linspace(inner, outer, rng.integers(3, 8))[1:]:
            write(*line(np.full(48, distance), np.linspace(first, last, 48))[labelled])
        for bearing in np.linspace(first, last, rng.choice([2, 3, 5, 7])):
            line(np.array([inner, outer]), np.full(2, bearing))
    else:
        write(*rng.uniform(0, image.shape[::-1]))
    cover = ink * canvas.valid * (math.exp(rng.uniform(-1.4, 0)) / 255)
    return (image + cover * (rng.uniform(150, 255) - image)).astype(np.uint8)
