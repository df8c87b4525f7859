"""Close-ups cut straight from a canvas. The second stage learns from one at a tenth of the cost."""

import math
from collections.abc import Iterator

import cv2
import numpy as np
from numpy.random import Generator

from ...detect.rcnn.heads import CLOSE_UP_SIZE, HALVING_SIDES, close_up_side
from ...detect.rcnn.losses import ANY_CLASS, IGNORED
from .augment import MARGIN, Cropper
from .recipe import Augmentation

CloseUp = tuple[np.ndarray, int]
_BACKGROUND_SHARE = 0.12
_TRIES = 24


def _background(rng: Generator, cropper: Cropper, coarse: np.ndarray) -> np.ndarray:
    """Rows of centre and length, round bright spots that are far from every object."""
    cells = rng.integers(coarse.shape[::-1], size=(64 * _TRIES, 2))
    centres = (cells + 0.5) * cropper.image.shape[0] / coarse.shape[0]
    lengths = np.exp(rng.uniform(math.log(16), math.log(130), len(cells)))
    clear = coarse[cells[:, 1], cells[:, 0]] > 0
    for points, *_ in cropper.objects:
        reach = np.maximum(lengths, np.ptp(points, axis=0).max()) * 0.6
        clear &= np.abs(centres - points.mean(axis=0)).max(axis=1) > reach
    lead = cv2.subtract(cv2.blur(coarse, (2, 2)), cv2.medianBlur(coarse, 9))
    order = np.argsort(lead[cells[:, 1], cells[:, 0]][clear])[::-1][:_TRIES]
    return np.c_[centres, lengths][clear][order]


def _plainness(image: np.ndarray, points: np.ndarray) -> int:
    """From 1 to 4. An object that hardly shows, or is only a few pixels long, teaches little."""
    (x0, y0), (x1, y1) = (np.array([points.min(axis=0), points.max(axis=0) + 1], int)).clip(0)
    inside = image[y0:y1, x0:x1]
    low, high = np.quantile(inside, (0.2, 0.96)) if inside.size else (0, 0)
    return int(np.clip((high - low) / 22, 1, min(max(np.ptp(points, axis=0).max() / 3, 1), 4)))


def close_ups(
    rng: Generator, cropper: Cropper, count: int, settings: Augmentation
) -> Iterator[CloseUp]:
    """Pictures and their labels, framed as loosely as the first stage would. 0 is background."""
    levels = [cropper.image]
    for _ in HALVING_SIDES:
        levels.append(cv2.resize(levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    learnt = [each[:2] for each in cropper.objects if each.label not in (IGNORED, ANY_CLASS)]
    objects = [
        (
            *(points.min(axis=0) + points.max(axis=0)) / 2,
            np.ptp(points, axis=0).max() + 2 * MARGIN,
            label,
        )
        for points, label in learnt
        for _ in range(_plainness(levels[1], points / 2))
    ]
    spots = [(*spot, 0) for spot in _background(rng, cropper, levels[-1])]
    # Otherwise a lone object would be seen far more often than one in a crowd.
    share = (1 - _BACKGROUND_SHARE) * min(1, len(learnt) / 2)
    middle = (CLOSE_UP_SIZE - 1) / 2
    for choice, place, flip, (dx, dy, growth, turn) in zip(
        *rng.random((3, count)).tolist(), rng.normal(size=(count, 4)).tolist(), strict=True
    ):
        pool = (objects if choice < share else spots) or [(0, 0, 16, IGNORED)]
        x, y, length, label = pool[int(place * len(pool))]
        side = close_up_side(length * math.exp(0.14 * growth))
        level = sum(side > limit for limit in HALVING_SIDES)
        step, angle = side / CLOSE_UP_SIZE / 2**level, math.radians(settings.rotation_deg * turn)
        cos, sin = step * math.cos(angle), step * math.sin(angle)
        way = -1 if flip < settings.flip else 1
        x, y = ((at + 0.07 * length * by) / 2**level - 0.5 for at, by in ((x, dx), (y, dy)))
        to_canvas = [
            [way * cos, -sin, x - middle * (way * cos - sin)],
            [way * sin, cos, y - middle * (way * sin + cos)],
        ]
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        size = CLOSE_UP_SIZE, CLOSE_UP_SIZE
        # Beyond the canvas, the network sees its own zero.
        yield cv2.warpAffine(levels[level], np.array(to_canvas), size, None, flags, 0, 64), label
