"""Computes Faster R-CNN's losses for a whole batch at once."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from ...networks.whole_batch import mean_over_processes, normal_noise, weighted_mean
from ..suppression import pairwise_iou
from .boxes import centre_and_size, decode, encode, take
from .network import FasterRcnn
from .proposals import Anchors

PADDING, IGNORED = 0, -1
"""The labels of an empty slot, and of an object that is neither a target nor background."""
ANY_CLASS = 2**20
"""The label of an object that is learnt as a contact, and as no class in particular."""
# The number of jittered true boxes that join each image's proposals.
_JITTERED = 4
# At full weight the jittered boxes would make every score too confident.
_JITTERED_WEIGHT = 0.3
# The number of positive anchors that each object gets.
_ANCHORS_PER_OBJECT = 8
# A box's objectness is taught as 0 at the first IoU with its object, and in full from the second.
_QUALITY_IOUS = 0.2, 0.55
# A box is taught its object's class and outline from this IoU.
_NAMED_IOU = 0.45
# A box whose IoU with an ignored object is above this is not taught as background.
_IGNORED_IOU = 0.15
# Background is taught as `object` too, so that a false contact gets no name.
_BACKGROUND_NAMING_WEIGHT = 0.3
# The weights of the first stage's losses, relative to the second stage's box loss.
_ANCHOR_WEIGHT, _PROPOSAL_WEIGHT = 5, 0.7
# The weights of the second stage's other losses, likewise.
_OBJECTNESS_WEIGHT, _CLASS_WEIGHT, _CUT_WEIGHT, _CLOSE_UP_WEIGHT = 4, 1.5, 0.3, 2.5


class Truth(NamedTuple):
    """The ground truth of a batch. In each image, the objects that are learnt come first."""

    outlines: Tensor
    """Each object's outline, as (batch, objects, 8)."""
    labels: Tensor
    """Each object's class counted from 1, or `ANY_CLASS`, `IGNORED` or `PADDING`."""
    salience: Tensor
    """The objectness that each object should get, from 0 to 1."""


def _overlaps(boxes: Tensor, truth: Truth) -> tuple[Tensor, Tensor]:
    """Returns each object's IoU (batch, objects, boxes), and which boxes touch an ignored one.

    The IoU is 0 for padding and for ignored objects.
    """
    iou, labels = pairwise_iou(truth.outlines[..., :4], boxes), truth.labels[..., None]
    return iou * (labels > 0), (iou * (labels == IGNORED)).amax(1) > _IGNORED_IOU


def _box_loss(offsets: Tensor, wanted: Tensor, weights: Tensor) -> Tensor:
    errors = functional.smooth_l1_loss(offsets, wanted, beta=0.03, reduction="none")
    return weighted_mean(errors.sum(-1), weights)


def _affinity(anchors: Tensor, boxes: Tensor, iou: Tensor) -> Tensor:
    """Returns how well each anchor suits each object, by being of its size and near its centre."""
    (centre, size), (anchor_centre, _) = centre_and_size(boxes), centre_and_size(anchors)
    spread = 0.5 * size + 4
    x = (centre[..., 0, None] - anchor_centre[:, 0]) / spread[..., 0, None]
    y = (centre[..., 1, None] - anchor_centre[:, 1]) / spread[..., 1, None]
    return iou / (1 + x * x + y * y)


def _first_stage(anchors: Anchors, truth: Truth) -> dict[str, Tensor]:
    """Returns the region proposal network's losses.

    Every object gets the same number of positive anchors, however small or large it is.
    """
    boxes = truth.outlines[..., :4]
    iou, ignored = _overlaps(anchors.boxes[None], truth)
    affinity = _affinity(anchors.boxes, boxes, iou)
    best, chosen = affinity.topk(_ANCHORS_PER_OBJECT)
    closeness = best / best[..., :1].clamp(min=1e-6)
    weights = closeness**2 / (closeness**2).sum(2, keepdim=True).clamp(min=1)
    chosen, weights = chosen.flatten(1), weights.flatten(1)
    salience = truth.salience.repeat_interleave(_ANCHORS_PER_OBJECT, 1)
    objects = mean_over_processes(weights.sum()).clamp(min=len(boxes))

    # This is the quality focal loss: cross-entropy to a soft target, scaled by the squared error.
    logits = anchors.objectness.gather(1, chosen)
    errors = functional.binary_cross_entropy_with_logits(logits, salience, reduction="none")
    positive = (errors * (logits.sigmoid() - salience).square() * weights).sum()
    near_an_object = (affinity > 0.5 * best[..., :1]).any(1).scatter(1, chosen, weights > 0)
    errors = functional.softplus(anchors.objectness) * anchors.objectness.sigmoid().square()
    negative = (errors * ~(near_an_object | ignored)).sum() / _ANCHORS_PER_OBJECT

    wanted = encode(boxes.repeat_interleave(_ANCHORS_PER_OBJECT, 1), anchors.boxes[chosen])
    offsets = take(anchors.offsets, chosen)
    return {
        "anchor objectness": _ANCHOR_WEIGHT * (positive + negative) / objects,
        "proposal": _PROPOSAL_WEIGHT * _box_loss(offsets, wanted, weights * salience),
    }


def _training_boxes(network: FasterRcnn, anchors: Anchors, truth: Truth, count: int) -> Tensor:
    """Returns `count` proposals for each image, followed by jittered copies of its true boxes.

    The copies train the second stage before the first proposes well.
    """
    slots = torch.arange(_JITTERED, device=truth.labels.device)
    learnt = (truth.labels > 0).sum(1, keepdim=True).clamp(min=1)
    nearby = take(truth.outlines[..., :4], slots % learnt)
    jittered = decode(normal_noise(nearby.shape, nearby.device) * 0.14, nearby)
    return torch.cat([network.rpn.best(anchors, count)[0], jittered], 1)


def _class_loss(logits: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    """Returns the mean cross-entropy. Label 0 is background, which is taught as the last class."""
    weights = weights * ((labels != IGNORED) & (labels != ANY_CLASS))
    weights = torch.where(labels == 0, _BACKGROUND_NAMING_WEIGHT * weights, weights)
    logits, classes = logits.flatten(0, -2), (labels.flatten() - 1) % logits.shape[-1]
    errors = functional.cross_entropy(logits, classes, reduction="none", label_smoothing=0.01)
    return weighted_mean(errors, weights.flatten())


def detection_losses(
    network: FasterRcnn,
    images: Tensor,
    truth: Truth,
    proposals: int = 12,
    close_ups: Tensor | None = None,
    close_up_labels: Tensor | None = None,
) -> dict[str, Tensor]:
    """Runs the network on a batch of canvases, and returns each weighted loss by name.

    `proposals` is the number of regions that the second stage trains on in each image. `close_ups`
    are extra crops that train only the classifier, and `close_up_labels` label them as in `Truth`,
    with 0 for background.
    """
    regions = network.regions(images)
    with torch.no_grad():
        boxes = _training_boxes(network, regions.anchors, truth, proposals)
    predicted = network.predict(regions, boxes, close_ups)
    with torch.no_grad():
        iou, ignored = _overlaps(boxes, truth)
        best, match = iou.max(1)
        matched, salience = take(truth.outlines, match), truth.salience.gather(1, match)
        refined = _overlaps(decode(predicted.offsets, boxes), truth)[0].gather(1, match[:, None])
        low, high = _QUALITY_IOUS
        quality = ((refined[:, 0] - low) / (high - low)).clamp(0, 1)
        weights = functional.pad(best.new_ones(proposals), (0, _JITTERED), value=_JITTERED_WEIGHT)
        weights = weights * ((best >= low) | ~ignored)
        is_named = best >= _NAMED_IOU
        labels = torch.where(is_named, truth.labels.gather(1, match), -(best >= low).long())
    logits, targets = predicted.objectness, quality * salience
    errors = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
    wanted = encode(matched[..., :4], boxes)
    losses = {
        **_first_stage(regions.anchors, truth),
        "objectness": _OBJECTNESS_WEIGHT * weighted_mean(errors, weights),
        "class": _CLASS_WEIGHT * _class_loss(predicted.class_logits, labels, weights),
        "box": _box_loss(predicted.offsets, wanted, (best >= low) * salience),
        "outline": _CUT_WEIGHT * _box_loss(predicted.cuts, matched[..., 4:], is_named * salience),
    }
    if close_up_labels is not None:
        ones = torch.ones_like(close_up_labels, dtype=torch.float32)
        loss = _class_loss(predicted.close_up_logits, close_up_labels, ones)
        losses["close-up"] = _CLOSE_UP_WEIGHT * loss
    return losses
