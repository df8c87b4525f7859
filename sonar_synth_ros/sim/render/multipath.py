"""Adds multipath ghosts, ringing tails, arcs and clouds to a scene. None of them is labelled."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from ..sampling import blotches, bump, chance, decibels, log_uniform, wobble
from .echoes import Echoes

CellBox = list[int]
"""A box x0, y0, x1, y1, in whole beams and range bins."""


def _add_patch(power: np.ndarray, patch: np.ndarray, top: int, left: int) -> None:
    """Adds as much of the patch as lies within the picture, in place."""
    below = power[max(top, 0) :, max(left, 0) :]
    shown = patch[max(-top, 0) :, max(-left, 0) :][: below.shape[0], : below.shape[1]]
    below[: shown.shape[0], : shown.shape[1]] += shown


def _add_ghosts(rng: Generator, power: np.ndarray, echo: np.ndarray, box: CellBox) -> None:
    """Adds echoes that return by way of the surface: late, weaker, and broken up by waves."""
    (_, y0, _, y1), (bins, beams) = box, power.shape
    delay = (y1 - y0) * rng.uniform(0.6, 1.2) + bins * log_uniform(rng, 0.02, 0.25)
    # A small body's ghost has all of its energy in a few cells, and so shows more plainly.
    level = decibels(rng, -11, -1) if y1 - y0 < 0.07 * bins else decibels(rng, -16, -3)
    drift = rng.normal(0, 0.15 * echo.shape[1] + 0.015 * beams)
    for bounce in range(1, 1 + rng.choice([1, 2, 3], p=(0.55, 0.3, 0.15))):
        rough = rng.random() * chance(rng, 0.7)
        height = max(2, round(echo.shape[0] * rng.uniform(0.35, 1.1) + rough * 0.03 * bins))
        width = round(echo.shape[1] * rng.uniform(0.8, 1.5) + rough * 0.12 * beams) + 1
        ghost = cv2.resize(echo, (width, height), interpolation=cv2.INTER_AREA)
        ghost = cv2.blur(ghost, (1 + round(rough * width / 4), 1))
        ghost *= blotches(rng, ghost.shape, (height / 2, rng.uniform(2, 5)), rng.uniform(0.6, 1.5))
        left = (box[0] + box[2] - width) / 2 + drift * rng.uniform(0.5, 1.5)
        _add_patch(power, level * ghost, round(y0 + bounce * delay), round(left))
        level *= decibels(rng, -8, 0)


def _add_tail(rng: Generator, power: np.ndarray, echo: np.ndarray, box: CellBox) -> None:
    """Adds the tail of a hollow body that rings on, in the beams that hit it hardest."""
    x0, _, x1, y1 = box
    count = len(power) - y1
    fading = np.exp(-np.minimum(np.arange(count) / len(power) / log_uniform(rng, 0.02, 0.7), 20))
    contrast = rng.uniform(0.2, 1.2)
    beads = np.exp(contrast * wobble(rng, count, 1 + count // int(rng.integers(3, 25))))
    across = echo.mean(axis=0) ** 2
    across *= echo.mean() / (across.max() + 1e-12) * decibels(rng, -14, 0)
    power[y1:, x0:x1] += np.outer(fading * beads, across)


def _add_arcs(rng: Generator, power: np.ndarray, echo: np.ndarray, box: CellBox) -> None:
    """Adds the echo of a surface or floor that the object touches, which starts at its range."""
    (_, y0, _, y1), (bins, beams) = box, power.shape
    start = max(0, round(y0 + rng.uniform(-0.2, 0.3) * (y1 - y0)))
    behind = np.arange(bins - start) / (y1 - y0)
    level = echo.mean() * decibels(rng, -11, -1)
    fading = np.exp(-np.minimum(behind / log_uniform(rng, 0.1, 1.5), 20)) + decibels(rng, -11, -3)
    for _ in range(2):
        bands = np.exp(0.8 * wobble(rng, bins, round(log_uniform(rng, 60, 250))))[start:]
        along = (level / 2 * fading * bands).astype(np.float32)
        power[start:] += np.outer(along, np.exp(0.7 * wobble(rng, beams, 8)).astype(np.float32))


def _add_cloud(rng: Generator, power: np.ndarray, level: float) -> None:
    """Adds a soft cloud with no outline, as from bubbles, silt or a rough patch of the surface."""
    height, width = (round(side * log_uniform(rng, 0.15, 0.8)) + 2 for side in power.shape)
    cloud = np.outer(bump(height, 0.5, 0.19), bump(width, 0.5, 0.19)).astype(np.float32)
    for cells in (rng.uniform(3, 9, 2), rng.uniform(9, 40, 2)):
        cloud *= blotches(rng, cloud.shape, cells.tolist(), rng.uniform(0.2, 1.1))
    top, left = rng.integers(power.shape) - (height // 2, width // 2)
    _add_patch(power, level * cloud, top, left)


def _with_highlights(rng: Generator, bodies: np.ndarray, boxes: list[CellBox]) -> np.ndarray:
    """Adds highlights, since real bodies have bright corners and fittings that no mesh shows."""
    bodies = bodies.copy()
    for x0, y0, x1, y1 in boxes:
        echo = bodies[y0:y1, x0:x1]
        if chance(rng, 0.5):
            echo *= blotches(rng, echo.shape, rng.uniform(3, 12, 2).tolist(), rng.uniform(0.3, 1.1))
        if chance(rng, 0.3):
            rows, columns = np.nonzero(echo >= echo.mean())
            chosen = rng.integers(len(rows), size=rng.integers(1, 9))
            shares = decibels(rng, -20, -7) * rng.exponential(size=len(chosen))
            echo[rows[chosen], columns[chosen]] += echo.sum() * shares
    return bodies


def in_real_water(rng: Generator, echoes: Echoes, *, open_water: bool) -> Echoes:
    """Returns the echoes with highlights on the objects, an uneven floor, and multipath."""
    boxes: list[CellBox] = np.array([truth.box for truth, _ in echoes.targets], int).tolist()
    bodies = _with_highlights(rng, echoes.bodies, boxes)
    if chance(rng, 0.3):  # Walls too are brighter in some stretches than in others.
        bodies *= blotches(rng, bodies.shape, rng.uniform(4, 12, 2).tolist(), 0.6)
    unevenness = rng.uniform(0.5, 1.6) if chance(rng, 0.4) else 0.1
    cells = rng.uniform(2, 9, 2).tolist()
    background = echoes.background * blotches(rng, bodies.shape, cells, unevenness)
    ghost_odds = rng.choice([0, 0.5, 0.9] if open_water else [0, 0.1, 0.5])
    tail_odds = rng.choice([0, 0.1, 0.4])
    for box in boxes:
        echo = bodies[box[1] : box[3], box[0] : box[2]]
        if chance(rng, ghost_odds):
            _add_ghosts(rng, background, echo, box)
        if chance(rng, tail_odds):
            _add_tail(rng, background, echo, box)
    if boxes and chance(rng, 0.15):
        # Arcs show most on what lies along them.
        breadth = np.array([(x1 - x0) / (y1 - y0) for x0, y0, x1, y1 in boxes]) ** 2
        box = boxes[rng.choice(len(boxes), p=breadth / breadth.sum())]
        _add_arcs(rng, background, bodies[box[1] : box[3], box[0] : box[2]], box)
    for _ in range(rng.poisson(1 if open_water else 0.4)):
        _add_cloud(rng, background, decibels(rng, -20, 0))
    return replace(echoes, bodies=bodies, background=background)
