"""Makes pseudo-labels, which are a network's own detections used as labels for real frames."""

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
from .. import distributed
from ..detector.augment import CanvasObject
from ..detector.sources import LabelledFrames
from .recipe import AdaptRecipe
from .recorded import RealFrame
from .sources import touch

# Test-time augmentation: a detection that also shows in the mirror image is more often true.
_TRANSFORMS = Transform(proposals=16), Transform(mirrored=True, proposals=16)
# A class's threshold is at least this share of this quantile of its best score in each frame.
_SHARE_OF_BEST, _BEST_QUANTILE = 0.87, 0.98
# An object is given a class only if more than this share of its outline lies on the ping.
_MIN_IN_VIEW = 0.85
# A box that scores above this share of its class's threshold is never taught as `object`.
_DOUBTFUL = 0.65
# The near field is this share of the fan's length. A box there is an artefact if it spans more
# than this share of the fan's width.
_NEAR_FIELD, _MAX_WIDTH = 0.3, 0.55


@torch.no_grad()
def _candidates(network: FasterRcnn, image: Callable[[int], np.ndarray], count: int) -> np.ndarray:
    """Returns the raw detections on the canvases `image(0)` to `image(count - 1)`.

    The result has the shape (count, detections, 8 + classes). A row holds an outline and then each
    class's score, with objectness last. The processes share the work, and each gets all the
    results.
    """
    teacher = AugmentedNetwork(copy.deepcopy(network), _TRANSFORMS).eval()
    device = next(network.parameters()).device
    rows = sum(transform.proposals for transform in _TRANSFORMS)
    found = torch.zeros(count, rows, 8 + network.classifier.out_features, device=device)
    processes, is_quiet = distributed.world_size(), not distributed.is_main_process()
    own_indices = range(distributed.rank(), count, processes)
    for index in tqdm(own_indices, "labelling", unit="frame", mininterval=1, disable=is_quiet):
        canvas = torch.from_numpy(image(index)).to(device, torch.float32)
        # The other processes hold zeros here, so the mean over all of them undoes this factor.
        found[index] = torch.cat(teacher.candidates(canvas[None, None]), -1)[0] * processes
    distributed.all_reduce_mean([found])
    return found.cpu().numpy()


def _is_near_field_artefact(rows: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """Returns which boxes lie across the beams, close to the sonar's head.

    Such an echo is the sonar's own ringing, or part of the vehicle.
    """
    widths = valid.sum(axis=1)
    far, near = np.flatnonzero(widths)[[0, -1]]
    y = ((rows[:, 1] + rows[:, 3]) / 2).astype(int).clip(far, near)
    is_near = near - y < _NEAR_FIELD * (near - far)
    return is_near & (rows[:, 2] - rows[:, 0] > _MAX_WIDTH * widths[y])


def _thresholds(found: np.ndarray, recipe: AdaptRecipe) -> np.ndarray:
    """Returns, for each class, the score from which a detection is pseudo-labelled with it.

    Each class has its own, or the one that scores highest would take the others' objects.
    """
    best_by_frame = found[..., 8:-1].max(axis=1)
    best = np.quantile(best_by_frame, _BEST_QUANTILE, axis=0)
    return np.maximum(_SHARE_OF_BEST * best, recipe.sure)


def _distinct(rows: np.ndarray, lowest: float) -> np.ndarray:
    """Returns one row for each contact with an objectness of at least `lowest`, the best first."""
    rows = rows[np.argsort(-rows[:, -1])]
    overlapping, nested = duplicates(rows[:, :4])
    kept = non_maximum_suppression(np.triu(overlapping | nested, 1).astype(float))
    return rows[(kept > 0) & (rows[:, -1] >= lowest)]


def _objects(
    rows: np.ndarray, valid: np.ndarray, thresholds: np.ndarray, rng: Generator, spares_best: bool
) -> list[CanvasObject]:
    """Returns a pseudo-label for each of one frame's contacts.

    A contact that reaches its class's threshold gets that class. One below it is at random either
    left without a class or taught as `object`, since a false name would otherwise never be
    corrected. With `spares_best`, the frame's likeliest target is never taught as `object`, since
    at first it may score very little.
    """
    objects, scores = [], rows[:, 8:-1]
    for row, own in zip(rows, scores, strict=True):
        points, index = points_of(row[None, :8])[0], int(own.argmax())
        x, y = points.astype(int).clip(0, np.subtract(valid.shape[::-1], 1)).T
        is_spared = spares_best and own[index] == scores.max()
        # A wall that the fan's edge cuts short can pass for any class.
        if own[index] >= thresholds[index] and valid[y, x].mean() > _MIN_IN_VIEW:
            objects.append(CanvasObject(points, index + 1))
        elif is_spared or rng.random() < own[index] / (_DOUBTFUL * thresholds[index]):
            objects.append(CanvasObject(points, ANY_CLASS, float(row[-1])))
        else:
            objects.append(CanvasObject(points, len(own) + 1, float(row[-1])))
    return objects


def with_pseudo_labels(
    network: FasterRcnn, frames: Sequence[RealFrame], recipe: AdaptRecipe, rounds_done: int
) -> list[RealFrame]:
    """Returns the frames with the network's detections as their objects.

    `rounds_done` is the number of rounds that the network has trained for.
    """
    found = _candidates(network, lambda index: frames[index].cropper.image, len(frames))
    for frame, rows in zip(frames, found, strict=True):
        rows[_is_near_field_artefact(rows, frame.cropper.valid), 8:] = 0
    thresholds = _thresholds(found, recipe)
    rng, pseudo_labelled = np.random.default_rng([recipe.seed, rounds_done]), []
    for frame, rows in zip(frames, found, strict=True):
        distinct = _distinct(rows, recipe.unsure)
        objects = _objects(distinct, frame.cropper.valid, thresholds, rng, rounds_done == 1)
        pseudo_labelled.append(replace(frame, cropper=replace(frame.cropper, objects=objects)))
    return pseudo_labelled


def other_contacts(
    network: FasterRcnn, frames: LabelledFrames, recipe: AdaptRecipe
) -> dict[int, list[CanvasObject]]:
    """Returns the network's contacts that overlap no labelled object, by the frame's index.

    Each is labelled as `object`.
    """
    found = _candidates(network, lambda index: frames[index].image, len(frames))
    others = {}
    for index, rows in enumerate(found):
        contacts = (
            CanvasObject(points_of(row[None, :8])[0], len(row[8:]), float(row[-1]))
            for row in _distinct(rows, recipe.unsure)
        )
        labelled = frames[index].objects
        others[index] = [new for new in contacts if not any(touch(new, old) for old in labelled)]
    return others
