"""Test-time augmentation: looks at a canvas at other sizes or mirrored, and votes among boxes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from .suppression import pairwise_iou

_VOTING_IOU, _AVERAGING_IOU = 0.4, 0.6
# In a view's own pixels: it has no say on an object this short, and a full say from twice that.
_SHORTEST_SEEN = 10


class View(NamedTuple):
    """One look at the canvas."""

    scale: float = 1
    mirrored: bool = False
    proposals: int = 20

    def of(self, images: Tensor) -> Tensor:
        if self.scale != 1:
            size = [round(side * self.scale / 32) * 32 for side in images.shape[2:]]
            images = functional.interpolate(images, size, mode="bilinear")
        return images.flip(3) if self.mirrored else images

    def restored(self, boxes: Tensor, cuts: Tensor, shown: Tensor, images: Tensor) -> Tensor:
        """Returns outlines in the pixels of `images`, from boxes and corner cuts in `shown`."""
        height, width = images.shape[2:]
        if self.scale != 1 or self.mirrored:
            x0, x1 = (boxes[..., side] * (width / shown.shape[3]) for side in (0, 2))
            y0, y1 = (boxes[..., side] * (height / shown.shape[2]) for side in (1, 3))
            x0, x1 = (width - x1, width - x0) if self.mirrored else (x0, x1)
            boxes = torch.stack([x0, y0, x1, y1], -1)
        if self.mirrored:
            cuts = cuts.unflatten(-1, (2, 2)).flip(-1).flatten(-2)
        return torch.cat([boxes, cuts], -1)


PRESET_VIEWS = {
    "fast": (View(),),
    "accurate": tuple(View(scale, mirrored) for scale in (1, 2 / 3) for mirrored in (False, True)),
}


def voted(boxes: Tensor, logits: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """Boxes on one object vote on its logits, and close ones on its box, which steadies both."""
    iou = pairwise_iou(boxes, boxes)

    def mean(values: Tensor, least_iou: float) -> Tensor:
        votes = (iou > least_iou) * weights[:, None]
        # Not a matrix product, which a GPU would compute in reduced precision.
        return (votes[..., None] * values[:, None]).sum(2) / votes.sum(2, keepdim=True)

    return mean(boxes, _AVERAGING_IOU), mean(logits, _VOTING_IOU)


def merged(views: Sequence[View], seen: Sequence[tuple[Tensor, Tensor]]) -> tuple[Tensor, Tensor]:
    """Joins each view's outlines and scores. An object gets the mean of their best scores for it.

    A view in which the object is too small to see is left out of that mean.
    """
    if len(views) == 1:
        return seen[0]
    outlines, scores = (torch.cat(parts, 1) for parts in zip(*seen, strict=True))
    boxes = outlines[..., :4]
    nearby = (pairwise_iou(boxes, boxes) > _VOTING_IOU)[..., None] * scores[:, None]
    best = [each.amax(2) for each in nearby.split([view.proposals for view in views], 2)]
    length = (boxes[..., 2:] - boxes[..., :2]).amax(-1, keepdim=True)
    says = torch.stack(
        [(length * each.scale / _SHORTEST_SEEN - 1).clamp(0.01, 1.0) for each in views]
    )
    mean = (says * torch.stack(best)).sum(0) / says.sum(0)
    return outlines, scores * mean / (nearby.amax(2) + 1e-9)
