"""Labels that a network gives to unlabelled frames."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from tqdm import tqdm

from ...detect.losses import IGNORED
from ...detect.network import FasterRcnn, View
from ...detect.outlines import points_of
from ...sonar.annotation import box_iou
from .. import team
from ..augment import Object
from .recipe import AdaptRecipe
from .recorded import RealFrame

# What shows in the mirror too is more often true.
_VIEWS = View(proposals=10), View(mirrored=True, proposals=10)
_SAME_OBJECT_IOU = 0.3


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


def _objects(rows: np.ndarray, recipe: AdaptRecipe) -> list[Object]:
    kept: list[np.ndarray] = []
    for row in rows[np.argsort(-rows[:, 8])]:
        free = all(box_iou(tuple(row[:4]), tuple(other[:4])) < _SAME_OBJECT_IOU for other in kept)
        if row[8] >= recipe.unsure and free:
            kept.append(row)
    return [
        (points_of(row[None, :8])[0], round(row[9]) + 1 if row[8] >= recipe.sure else IGNORED)
        for row in kept
    ]


def with_guesses(
    network: FasterRcnn, frames: Sequence[RealFrame], recipe: AdaptRecipe
) -> list[RealFrame]:
    return [
        replace(frame, cropper=replace(frame.cropper, objects=_objects(rows, recipe)))
        for frame, rows in zip(frames, _detections(network, frames), strict=True)
    ]
