"""Cuts training crops from a canvas, with random flip, scale, rotation, translation and inversion.

These are the augmentations of the paper.
"""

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
# By default, a target is learnt by its class only if at least this share of it is visible.
_MIN_VISIBILITY = 0.4
# An object with less than this share of its outline in a crop is ignored there.
_MIN_IN_CROP = 0.6
# This share of the crops is placed on an object.
_ON_OBJECT_SHARE = 0.6
# This share of the crops is scaled and rotated. The others stay as sharp as a canvas in use.
_RESAMPLED_SHARE = 0.6
# A box is widened by this many pixels, to take in the blur round an echo as an operator would.
MARGIN = 2.0


@dataclass(frozen=True, eq=False)
class Sample:
    """One training crop, with an outline, a label and a salience for each object in it."""

    image: np.ndarray
    outlines: list[np.ndarray]
    labels: list[int]
    salience: list[float]


def _edge_points(annotation: Annotation) -> np.ndarray:
    """Returns (count, 2) points round an annotation's mask, or else the ellipse in its box."""
    low, high = np.reshape(annotation.box, (2, 2))
    if annotation.mask is None:
        return low + _ELLIPSE * (high - low)
    mask = annotation.mask.view(np.uint8)
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return low + np.concatenate(contours)[:, 0] + 0.5


class CanvasObject(NamedTuple):
    """A labelled object on a canvas."""

    points: np.ndarray
    """The points of its outline, as (count, 2) x and y in the canvas's pixels."""
    label: int
    """The number of its class, counted from 1, or else `ANY_CLASS` or `IGNORED`."""
    salience: float = 1.0
    """How plainly it stands out, from 0 to 1. This is the objectness that is taught for it."""


def objects_on(
    canvas: Canvas,
    annotations: Sequence[Annotation],
    classes: Sequence[str],
    min_visibility: Mapping[str, float] | None = None,
) -> list[CanvasObject]:
    """Returns the annotations that have one of `classes`, as objects on the canvas.

    A target of which less is visible than its class's `min_visibility` gets the label `ANY_CLASS`.
    One that is marked difficult although it is wholly visible gets `IGNORED`.
    """
    objects = []
    for each in annotations:
        if each.label in classes:
            # Only the simulator knows how much of a target shows.
            lowest = (min_visibility or {}).get(each.label, _MIN_VISIBILITY)
            label = classes.index(each.label) + 1 if each.visibility >= lowest else ANY_CLASS
            if each.difficult and each.visibility == 1:
                label = IGNORED
            points = np.column_stack(canvas.from_input(*_edge_points(each).T))
            objects.append(CanvasObject(points, label, each.salience))
    return objects


@dataclass(frozen=True, eq=False)
class LabelledCanvas:
    """Cuts random crops from one labelled canvas."""

    image: np.ndarray
    """The 8-bit canvas, of shape (height, width)."""
    valid: np.ndarray
    """The mask of the canvas's pixels that the ping covers."""
    objects: list[CanvasObject]

    @staticmethod
    def of(
        canvas: Canvas,
        ping: Ping,
        annotations: Sequence[Annotation],
        classes: Sequence[str],
        min_visibility: Mapping[str, float] | None = None,
    ) -> LabelledCanvas:
        """Returns the cropper of a ping drawn on `canvas`. See `objects_on` for the labelling."""
        objects = objects_on(canvas, annotations, classes, min_visibility)
        return LabelledCanvas(canvas.draw(ping.scaled), canvas.valid, objects)

    def _centre(self, rng: Generator, size: np.ndarray) -> np.ndarray:
        """Returns a random centre for a crop of `size` (width, height) pixels of the canvas.

        Most centres keep one object whole in the crop. The others lie anywhere on the ping.
        """
        learnt = [each.points for each in self.objects if each.label != IGNORED]
        if learnt and rng.random() < _ON_OBJECT_SHARE:
            points = learnt[rng.integers(len(learnt))]
            low, high = points.min(axis=0), points.max(axis=0)
            slack = np.maximum(size - high + low, 0)
            centre = (low + high) / 2 + rng.uniform(-0.45, 0.45, 2) * slack
        else:
            tries = rng.integers(self.valid.shape[::-1], size=(16, 2))
            centre = tries[self.valid[tries[:, 1], tries[:, 0]].argmax()]
        reach = np.maximum(np.array(self.valid.shape[::-1]) - 0.8 * size, 0) / 2
        middle = np.array(self.valid.shape[::-1]) / 2
        return np.clip(centre, middle - reach, middle + reach).round()

    def crop(self, rng: Generator, shape: tuple[int, int], settings: Augmentation) -> Sample:
        """Returns a randomly augmented crop of `shape` (height, width), with the objects in it."""
        size = np.array(shape[::-1])
        strength = float(rng.random() < _RESAMPLED_SHARE)
        scale = settings.scale ** (strength * rng.uniform(-0.7, 1))
        angle = np.radians(strength * settings.rotation_deg * rng.uniform(-1, 1))
        linear = scale * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        linear[0] *= -1 if rng.random() < settings.flip else 1
        offset = size / 2 - linear @ self._centre(rng, size / scale)

        image = self.image
        if rng.random() < (settings.invert or 0):
            image = (255 - image) * self.valid
        # OpenCV's coordinates are those of pixels' centres, and ours those of their corners.
        affine = np.c_[linear, offset + linear @ (0.5, 0.5) - 0.5]
        sample = Sample(cv2.warpAffine(image, affine, shape[::-1]), [], [], [])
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
