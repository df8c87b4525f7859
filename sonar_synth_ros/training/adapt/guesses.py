"""Labels that a network gives to unlabelled frames."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from numpy.random import Generator
from tqdm import tqdm

from ...detect.losses import IGNORED
from ...detect.network import FasterRcnn, View
from ...detect.outlines import points_of
from ...sonar.annotation import box_iou, grouped
from .. import team
from ..augment import Object
from .recipe import AdaptRecipe
from .recorded import RealFrame

# What shows in the mirror too is more often true.
_VIEWS = View(proposals=10), View(mirrored=True, proposals=10)
_SAME_OBJECT_IOU = 0.3
_BEST, _NEAR_BEST = 0.98, 0.87
_IN_VIEW = 0.85
# Of its bar. A box that scores more is never background.
_DOUBTFUL = 0.65
# Shares of the fan's length, and of its width there.
_NEAR_FIELD, _ACROSS = 0.3, 0.55


@torch.no_grad()
def _detections(network: FasterRcnn, frames: Sequence[RealFrame]) -> np.ndarray:
    """For each frame, rows of outline, score and class."""
    teacher, device = copy.deepcopy(network).eval(), next(network.parameters()).device
    teacher.views = _VIEWS
    most = 2 * sum(view.proposals for view in _VIEWS)
    found = torch.zeros(len(frames), most, 10, device=device)
    mine = range(team.rank(), len(frames), team.size())
    for index in tqdm(mine, "labelling", unit="frame", mininterval=1, disable=not team.leads()):
        canvas = torch.from_numpy(frames[index].cropper.image).to(device, torch.float32)
        rows = torch.column_stack([output[0] for output in teacher(canvas[None, None])])
        found[index, : len(rows)] = rows * team.size()
    team.average([found])
    return found.cpu().numpy()


def _at_the_head(rows: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """What lies across the beams close to the sonar is its own ringing, or part of the vehicle."""
    widths = valid.sum(axis=1)
    far, near = np.flatnonzero(widths)[[0, -1]]
    y = ((rows[:, 1] + rows[:, 3]) / 2).astype(int).clip(far, near)
    return (near - y < _NEAR_FIELD * (near - far)) & (rows[:, 2] - rows[:, 0] > _ACROSS * widths[y])


def _bars(found: np.ndarray, recipe: AdaptRecipe) -> np.ndarray:
    """Each class has its own, or the one that scores highest would take the others' objects."""
    scores, classes = found[..., 8], found[..., 9].round()
    by_frame = [(scores * (classes == each)).max(axis=1) for each in range(int(classes.max()) + 1)]
    return np.maximum(_NEAR_BEST * np.quantile(by_frame, _BEST, axis=1), recipe.sure)


def _distinct(rows: np.ndarray, lowest: float) -> list[np.ndarray]:
    """Best first."""
    ranked = (row for row in rows[np.argsort(-rows[:, 8])] if row[8] >= lowest)
    groups = grouped(ranked, lambda a, b: box_iou(tuple(a[:4]), tuple(b[:4])) >= _SAME_OBJECT_IOU)
    return [best for best, *_ in groups]


def _objects(
    rows: list[np.ndarray], valid: np.ndarray, bars: np.ndarray, rng: Generator, spared: int
) -> list[Object]:
    """A doubtful box is background by chance, or a false one would never be corrected.

    The best `spared` are not, since at first a true object may score very little.
    """
    objects = []
    for place, row in enumerate(rows):
        points, index = points_of(row[None, :8])[0], round(row[9])
        x, y = points.astype(int).clip(0, np.subtract(valid.shape[::-1], 1)).T
        # A wall that the fan's edge cuts short can pass for anything.
        sure = row[8] >= bars[index] and valid[y, x].mean() > _IN_VIEW
        if sure or place < spared or rng.random() < row[8] / (_DOUBTFUL * bars[index]):
            objects.append((points, index + 1 if sure else IGNORED))
    return objects


def with_guesses(
    network: FasterRcnn, frames: Sequence[RealFrame], recipe: AdaptRecipe, rounds_done: int
) -> list[RealFrame]:
    found = _detections(network, frames)
    for frame, rows in zip(frames, found, strict=True):
        rows[_at_the_head(rows, frame.cropper.valid), 8] = 0
    bars = _bars(found, recipe)
    rng, guessed = np.random.default_rng([recipe.seed, rounds_done]), []
    for frame, rows in zip(frames, found, strict=True):
        distinct, spared = _distinct(rows, recipe.unsure), int(rounds_done == 1)
        objects = _objects(distinct, frame.cropper.valid, bars, rng, spared)
        guessed.append(replace(frame, cropper=replace(frame.cropper, objects=objects)))
    return guessed
