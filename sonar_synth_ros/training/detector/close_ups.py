"""Cuts close-ups, which are small patches round one object or spot, straight from a canvas.

The second stage learns from a close-up at a tenth of the cost of learning from a crop.
"""

import math
from collections.abc import Iterator

import cv2
import numpy as np
from numpy.random import Generator

from ...detect.rcnn.heads import CLOSE_UP_SIZE, HALVING_SIDES, close_up_side
from ...detect.rcnn.losses import ANY_CLASS, IGNORED
from .augment import MARGIN, LabelledCanvas
from .recipe import Augmentation

CloseUp = tuple[np.ndarray, int]
"""A close-up's picture and its label, where 0 is background."""
# At least this share of the close-ups shows background.
_BACKGROUND_SHARE = 0.12
# The most spots of background that are taken from one canvas.
_BACKGROUND_SPOTS = 24
# A spot's distance from each object, as a share of the longer one's length, must exceed this.
_CLEARANCE = 0.6
# An object's sampling weight is one for each of this many grey levels of contrast.
_CONTRAST_PER_WEIGHT = 22
# The standard deviations of a close-up's log size, and of its centre as a share of its length.
_SIZE_JITTER, _CENTRE_JITTER = 0.14, 0.07


def _background_spots(rng: Generator, cropper: LabelledCanvas, coarse: np.ndarray) -> np.ndarray:
    """Returns rows of x, y and length, at bright spots that are far from every object.

    `coarse` is a reduced copy of the canvas. The result is in the pixels of the full one.
    """
    cells = rng.integers(coarse.shape[::-1], size=(64 * _BACKGROUND_SPOTS, 2))
    centres = (cells + 0.5) * cropper.image.shape[0] / coarse.shape[0]
    lengths = np.exp(rng.uniform(math.log(16), math.log(130), len(cells)))
    clear = coarse[cells[:, 1], cells[:, 0]] > 0
    for points, *_ in cropper.objects:
        reach = np.maximum(lengths, np.ptp(points, axis=0).max()) * _CLEARANCE
        clear &= np.abs(centres - points.mean(axis=0)).max(axis=1) > reach
    contrast = cv2.subtract(cv2.blur(coarse, (2, 2)), cv2.medianBlur(coarse, 9))
    order = np.argsort(contrast[cells[:, 1], cells[:, 0]][clear])[::-1][:_BACKGROUND_SPOTS]
    return np.c_[centres, lengths][clear][order]


def _sampling_weight(image: np.ndarray, points: np.ndarray) -> int:
    """Returns how often an object is sampled, as a weight from 1 to 4.

    An object that hardly shows, or is only a few pixels long, teaches little.
    """
    (x0, y0), (x1, y1) = (np.array([points.min(axis=0), points.max(axis=0) + 1], int)).clip(0)
    inside = image[y0:y1, x0:x1]
    low, high = np.quantile(inside, (0.2, 0.96)) if inside.size else (0, 0)
    most = min(max(np.ptp(points, axis=0).max() / 3, 1), 4)
    return int(np.clip((high - low) / _CONTRAST_PER_WEIGHT, 1, most))


def close_ups(
    rng: Generator, cropper: LabelledCanvas, count: int, settings: Augmentation
) -> Iterator[CloseUp]:
    """Yields `count` close-ups of a canvas's objects and background, with their labels.

    Each is framed as loosely as a proposal of the first stage would frame it.
    """
    levels = [cropper.image]
    for _ in HALVING_SIDES:
        levels.append(cv2.resize(levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    learnt = [each[:2] for each in cropper.objects if each.label not in (IGNORED, ANY_CLASS)]
    objects = []
    for points, label in learnt:
        x, y = (points.min(axis=0) + points.max(axis=0)) / 2
        length = np.ptp(points, axis=0).max() + 2 * MARGIN
        objects += [(x, y, length, label)] * _sampling_weight(levels[1], points / 2)
    spots = [(*spot, 0) for spot in _background_spots(rng, cropper, levels[-1])]
    # A lone object gets half the share, or it would be seen far more often than one in a crowd.
    share = (1 - _BACKGROUND_SHARE) * min(1, len(learnt) / 2)
    middle = (CLOSE_UP_SIZE - 1) / 2
    for choice, place, flip, (dx, dy, growth, turn) in zip(
        *rng.random((3, count)).tolist(), rng.normal(size=(count, 4)).tolist(), strict=True
    ):
        pool = (objects if choice < share else spots) or [(0, 0, 16, IGNORED)]
        x, y, length, label = pool[int(place * len(pool))]
        side = close_up_side(length * math.exp(_SIZE_JITTER * growth))
        level = sum(side > limit for limit in HALVING_SIDES)
        step, angle = side / CLOSE_UP_SIZE / 2**level, math.radians(settings.rotation_deg * turn)
        cos, sin = step * math.cos(angle), step * math.sin(angle)
        sign = -1 if flip < settings.flip else 1
        x = (x + _CENTRE_JITTER * length * dx) / 2**level - 0.5
        y = (y + _CENTRE_JITTER * length * dy) / 2**level - 0.5
        to_canvas = [
            [sign * cos, -sin, x - middle * (sign * cos - sin)],
            [sign * sin, cos, y - middle * (sign * sin + cos)],
        ]
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        size = CLOSE_UP_SIZE, CLOSE_UP_SIZE
        # Beyond the canvas lies grey level 64, which the network normalises to zero.
        yield cv2.warpAffine(levels[level], np.array(to_canvas), size, None, flags, 0, 64), label
