"""Labels that a network gives to unlabelled frames."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import torch
from numpy.random import Generator
from tqdm import tqdm

from ...detect.outlines import points_of
from ...detect.rcnn.augmentation import AugmentedNetwork, Transform
from ...detect.rcnn.losses import ANY_CLASS
from ...detect.rcnn.network import FasterRcnn
from ...detect.suppression import duplicates, non_maximum_suppression
from .. import distributed as distributed
from ..detector.augment import Object
from ..detector.sources import LabelledFrames
from .recipe import AdaptRecipe
from .recorded import RealFrame
from .sources import touch

# What shows in the mirror too is more often true.
_TRANSFORMS = Transform(proposals=16), Transform(mirrored=True, proposals=16)
_BEST, _NEAR_BEST = 0.98, 0.87
_IN_VIEW = 0.85
# Of its bar. A box that scores more is never taught as an unnamed `object`.
_DOUBTFUL = 0.65
# Shares of the fan's length, and of its width there.
_NEAR_FIELD, _ACROSS = 0.3, 0.55


@torch.no_grad()
def _candidates(network: FasterRcnn, image: Callable[[int], np.ndarray], count: int) -> np.ndarray:
    """For each canvas, rows of an outline and then each class's score, with objectness last."""
    teacher = AugmentedNetwork(copy.deepcopy(network), _TRANSFORMS).eval()
    device = next(network.parameters()).device
    rows = sum(transform.proposals for transform in _TRANSFORMS)
    found = torch.zeros(count, rows, 8 + network.classifier.out_features, device=device)
    mine = range(distributed.rank(), count, distributed.world_size())
    for index in tqdm(
        mine, "labelling", unit="frame", mininterval=1, disable=not distributed.is_main_process()
    ):
        canvas = torch.from_numpy(image(index)).to(device, torch.float32)
        found[index] = (
            torch.cat(teacher.candidates(canvas[None, None]), -1)[0] * distributed.world_size()
        )
    distributed.all_reduce_mean([found])
    return found.cpu().numpy()


def _at_the_head(rows: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """What lies across the beams close to the sonar is its own ringing, or part of the vehicle."""
    widths = valid.sum(axis=1)
    far, near = np.flatnonzero(widths)[[0, -1]]
    y = ((rows[:, 1] + rows[:, 3]) / 2).astype(int).clip(far, near)
    return (near - y < _NEAR_FIELD * (near - far)) & (rows[:, 2] - rows[:, 0] > _ACROSS * widths[y])


def _thresholds(found: np.ndarray, recipe: AdaptRecipe) -> np.ndarray:
    """Each class has its own, or the one that scores highest would take the others' objects."""
    best_by_frame = found[..., 8:-1].max(axis=1)
    return np.maximum(_NEAR_BEST * np.quantile(best_by_frame, _BEST, axis=0), recipe.sure)


def _distinct(rows: np.ndarray, lowest: float) -> np.ndarray:
    """Returns one row for each contact, by falling objectness."""
    rows = rows[np.argsort(-rows[:, -1])]
    overlapping, nested = duplicates(rows[:, :4])
    kept = non_maximum_suppression(np.triu(overlapping | nested, 1).astype(float))
    return rows[(kept > 0) & (rows[:, -1] >= lowest)]


def _objects(
    rows: np.ndarray, valid: np.ndarray, thresholds: np.ndarray, rng: Generator, spares_best: bool
) -> list[Object]:
    """A doubtful name is taught as `object` by chance, or a false one would never be corrected.

    With `spares_best` the frame's likeliest target is not, since at first it may score very little.
    """
    objects, scores = [], rows[:, 8:-1]
    for row, own in zip(rows, scores, strict=True):
        points, index = points_of(row[None, :8])[0], int(own.argmax())
        x, y = points.astype(int).clip(0, np.subtract(valid.shape[::-1], 1)).T
        is_spared = spares_best and own[index] == scores.max()
        # A wall that the fan's edge cuts short can pass for anything.
        if own[index] >= thresholds[index] and valid[y, x].mean() > _IN_VIEW:
            objects.append(Object(points, index + 1))
        elif is_spared or rng.random() < own[index] / (_DOUBTFUL * thresholds[index]):
            objects.append(Object(points, ANY_CLASS, float(row[-1])))
        else:
            objects.append(Object(points, len(own) + 1, float(row[-1])))
    return objects


def with_pseudo_labels(
    network: FasterRcnn, frames: Sequence[RealFrame], recipe: AdaptRecipe, rounds_done: int
) -> list[RealFrame]:
    found = _candidates(network, lambda index: frames[index].cropper.image, len(frames))
    for frame, rows in zip(frames, found, strict=True):
        rows[_at_the_head(rows, frame.cropper.valid), 8:] = 0
    thresholds = _thresholds(found, recipe)
    rng, pseudo_labelled = np.random.default_rng([recipe.seed, rounds_done]), []
    for frame, rows in zip(frames, found, strict=True):
        distinct = _distinct(rows, recipe.unsure)
        objects = _objects(distinct, frame.cropper.valid, thresholds, rng, rounds_done == 1)
        pseudo_labelled.append(replace(frame, cropper=replace(frame.cropper, objects=objects)))
    return pseudo_labelled


def other_contacts(
    network: FasterRcnn, frames: LabelledFrames, recipe: AdaptRecipe
) -> dict[int, list[Object]]:
    """Returns, by frame, the network's contacts that touch no labelled object, as `object`."""
    found = _candidates(network, lambda index: frames[index].image, len(frames))
    others = {}
    for index, rows in enumerate(found):
        contacts = (
            Object(points_of(row[None, :8])[0], len(row[8:]), float(row[-1]))
            for row in _distinct(rows, recipe.unsure)
        )
        labelled = frames[index].objects
        others[index] = [new for new in contacts if not any(touch(new, old) for old in labelled)]
    return others
