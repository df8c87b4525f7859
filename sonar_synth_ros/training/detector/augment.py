"""Training crops from a canvas: the paper's flip, scale, rotation, translation and inversion."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from ...detect.outlines import outline_of
from ...detect.rcnn.losses import ANY_CLASS, IGNORED
from ...sonar import Annotation, Canvas, Ping
from .recipe import Augmentation

_ANGLES = np.linspace(0, 2 * np.pi, 32, endpoint=False)
_ELLIPSE = (1 + np.c_[np.cos(_ANGLES), np.sin(_ANGLES)]) / 2
_MIN_VISIBILITY = 0.4
_MIN_IN_CROP = 0.6
# Pixels. A box takes in the blur round an echo, as an operator would draw it.
MARGIN = 2.0


@dataclass(frozen=True, eq=False)
class Sample:
    image: np.ndarray
    outlines: list[np.ndarray]
    labels: list[int]
    salience: list[float]


def _edge_points(annotation: Annotation) -> np.ndarray:
    """Round its mask or, without one, the ellipse in its box."""
    low, high = np.reshape(annotation.box, (2, 2))
    if annotation.mask is None:
        return low + _ELLIPSE * (high - low)
    contours, _ = cv2.findContours(
        annotation.mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE
    )
    return low + np.concatenate(contours)[:, 0] + 0.5


class Object(NamedTuple):
    points: np.ndarray
    """Its outline on a canvas."""
    label: int
    """Its class counted from 1, or `ANY_CLASS` or `IGNORED`."""
    salience: float = 1.0


def objects_on(
    canvas: Canvas,
    annotations: Sequence[Annotation],
    classes: Sequence[str],
    min_visibility: Mapping[str, float] | None = None,
) -> list[Object]:
    objects = []
    for each in annotations:
        if each.label in classes:
            # Only the simulator knows how much of a target shows.
            lowest = (min_visibility or {}).get(each.label, _MIN_VISIBILITY)
            label = classes.index(each.label) + 1 if each.visibility >= lowest else ANY_CLASS
            if each.difficult and each.visibility == 1:
                label = IGNORED
            points = np.column_stack(canvas.from_input(*_edge_points(each).T))
            objects.append(Object(points, label, each.salience))
    return objects


@dataclass(frozen=True, eq=False)
class Cropper:
    """Cuts random crops from one labelled canvas."""

    image: np.ndarray
    valid: np.ndarray
    objects: list[Object]

    @staticmethod
    def of(
        canvas: Canvas,
        ping: Ping,
        annotations: Sequence[Annotation],
        classes: Sequence[str],
        min_visibility: Mapping[str, float] | None = None,
    ) -> Cropper:
        objects = objects_on(canvas, annotations, classes, min_visibility)
        return Cropper(canvas.draw(ping.scaled), canvas.valid, objects)

    def _centre(self, rng: Generator, size: np.ndarray) -> np.ndarray:
        """Mostly where an object stays whole in the crop; else anywhere on the ping."""
        learnt = [each.points for each in self.objects if each.label != IGNORED]
        if learnt and rng.random() < 0.6:
            points = learnt[rng.integers(len(learnt))]
            low, high = points.min(axis=0), points.max(axis=0)
            centre = (low + high) / 2 + rng.uniform(-0.45, 0.45, 2) * np.maximum(
                size - high + low, 0
            )
        else:
            tries = rng.integers(self.valid.shape[::-1], size=(16, 2))
            centre = tries[self.valid[tries[:, 1], tries[:, 0]].argmax()]
        reach = np.maximum(np.array(self.valid.shape[::-1]) - 0.8 * size, 0) / 2
        middle = np.array(self.valid.shape[::-1]) / 2
        return np.clip(centre, middle - reach, middle + reach).round()

    def crop(self, rng: Generator, shape: tuple[int, int], settings: Augmentation) -> Sample:
        size = np.array(shape[::-1])
        # Some crops are not resampled, so that they are as sharp as a canvas in use.
        strength = float(rng.random() < 0.6)
        scale = settings.scale ** (strength * rng.uniform(-0.7, 1))
        angle = np.radians(strength * settings.rotation_deg * rng.uniform(-1, 1))
        linear = scale * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        linear[0] *= -1 if rng.random() < settings.flip else 1
        offset = size / 2 - linear @ self._centre(rng, size / scale)

        image = self.image
        if rng.random() < (settings.invert or 0):
            image = (255 - image) * self.valid
        between_centres = np.c_[linear, offset + linear @ (0.5, 0.5) - 0.5]
        sample = Sample(cv2.warpAffine(image, between_centres, shape[::-1]), [], [], [])
        for index in rng.permutation(len(self.objects)):
            points, label, salience = self.objects[index]
            moved = points @ linear.T + offset
            inside = ((moved >= -MARGIN) & (moved <= size + MARGIN)).all(axis=1)
            if inside.any():
                outline = outline_of(moved[inside])
                outline[:4] += (-MARGIN, -MARGIN, MARGIN, MARGIN)
                sample.outlines.append(outline)
                sample.salience.append(salience)
                sample.labels.append(label if inside.mean() >= _MIN_IN_CROP else IGNORED)
        return sample
