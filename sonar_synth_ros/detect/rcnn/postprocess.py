"""Combines both stages' predictions for each region into a box and a score for each class."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..suppression import pairwise_iou
from .boxes import decode

# Both stages must agree, so a score is a weighted geometric mean of theirs. These are the second
# stage's weights. The thresholds of a model of format 1 were set for the latter.
_SECOND_STAGE_SHARE, _FORMAT_1_SHARE = 0.5, 0.7
VOTING_IOU = 0.4
"""Boxes that overlap this much are taken to be on one object."""
# Boxes that overlap this much are averaged.
_AVERAGING_IOU = 0.6


class Predictions(NamedTuple):
    """The second stage's outputs for each box, as (batch, count, ...)."""

    objectness: Tensor
    """The logit that the box holds an object."""
    offsets: Tensor
    cuts: Tensor
    """The four corner cuts of the object's outline."""
    class_logits: Tensor
    close_up_logits: Tensor
    """The class logits of close-ups that have no box."""


def _voted(boxes: Tensor, logits: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """Does box voting: returns each box and its logits as weighted means over overlapping boxes.

    Boxes on one object vote on its logits, and close ones on its box, which steadies both.
    """
    iou = pairwise_iou(boxes, boxes)

    def mean(values: Tensor, min_iou: float) -> Tensor:
        votes = (iou > min_iou) * weights[:, None]
        # This avoids a matrix product, which a GPU would compute in reduced precision.
        return (votes[..., None] * values[:, None]).sum(2) / votes.sum(2, keepdim=True)

    return mean(boxes, _AVERAGING_IOU), mean(logits, VOTING_IOU)


def postprocess(
    predicted: Predictions, proposals: Tensor, proposal_logits: Tensor, *, has_objectness: bool
) -> tuple[Tensor, Tensor]:
    """Returns outlines (batch, count, 8) and scores (batch, count, classes), unsuppressed."""
    first = proposal_logits.sigmoid() + 1e-6
    logits = torch.cat([predicted.objectness[..., None], predicted.class_logits], -1)
    boxes, logits = _voted(decode(predicted.offsets, proposals), logits, first)
    if has_objectness:
        objectness, named = logits[..., :1].sigmoid(), logits[..., 1:].softmax(-1)[..., :-1]
        second = objectness * torch.cat([named, torch.ones_like(objectness)], -1)
    else:
        second = logits.softmax(-1)[..., 1:]
    share = _SECOND_STAGE_SHARE if has_objectness else _FORMAT_1_SHARE
    scores = second**share * first[..., None] ** (1 - share)
    return torch.cat([boxes, predicted.cuts.clamp(0, 1)], -1), scores
