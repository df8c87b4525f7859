"""Faster R-CNN's losses, for a whole batch at once."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from ..suppression import pairwise_iou
from .boxes import centre_and_size, decode, encode, take
from .network import FasterRcnn
from .proposals import Anchors

PADDING, IGNORED = 0, -1
ANY_CLASS = 2**20
"""The label of an object that is learnt as a contact, and as no class in particular."""
_JITTERED = 4
_ANCHORS_PER_OBJECT = 8
# A box's objectness is taught as 0 at the first IoU with its object, and in full from the second.
_QUALITY_IOUS = 0.2, 0.55
_NAMED_IOU = 0.45
# Background is taught as `object` too, so that a false contact gets no name.
_BACKGROUND_NAMING_WEIGHT = 0.3


class Truth(NamedTuple):
    """The objects in each picture, with those that are learnt first."""

    outlines: Tensor
    """(batch, objects, 8)."""
    labels: Tensor
    """Classes counted from 1, or `ANY_CLASS`, `IGNORED` or `PADDING`."""
    salience: Tensor
    """The objectness that each should get, from 0 to 1."""


def _overlaps(boxes: Tensor, truth: Truth) -> tuple[Tensor, Tensor]:
    """IoU with each real object (batch, objects, boxes), and which boxes touch an ignored one."""
    iou, labels = pairwise_iou(truth.outlines[..., :4], boxes), truth.labels[..., None]
    return iou * (labels > 0), (iou * (labels == IGNORED)).amax(1) > 0.15


def _weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1)


def _box_loss(offsets: Tensor, wanted: Tensor, weights: Tensor) -> Tensor:
    errors = functional.smooth_l1_loss(offsets, wanted, beta=0.03, reduction="none")
    return _weighted_mean(errors.sum(-1), weights)


def _affinity(anchors: Tensor, boxes: Tensor, iou: Tensor) -> Tensor:
    """How well each anchor suits each object: it is of a like size, and near its centre."""
    (centre, size), (anchor_centre, _) = centre_and_size(boxes), centre_and_size(anchors)
    spread = 0.5 * size + 4
    x, y = (
        (centre[..., axis, None] - anchor_centre[:, axis]) / spread[..., axis, None]
        for axis in (0, 1)
    )
    return iou / (1 + x * x + y * y)


def _first_stage(anchors: Anchors, truth: Truth) -> dict[str, Tensor]:
    """Every object teaches as many anchors, however small or large it is."""
    boxes = truth.outlines[..., :4]
    iou, ignored = _overlaps(anchors.boxes[None], truth)
    affinity = _affinity(anchors.boxes, boxes, iou)
    best, chosen = affinity.topk(_ANCHORS_PER_OBJECT)
    closeness = best / best[..., :1].clamp(min=1e-6)
    weights = closeness**2 / (closeness**2).sum(2, keepdim=True).clamp(min=1)
    chosen, weights = chosen.flatten(1), weights.flatten(1)
    salience = truth.salience.repeat_interleave(_ANCHORS_PER_OBJECT, 1)
    objects = weights.sum().clamp(min=len(boxes))

    # Quality focal loss: cross-entropy toward a soft target, scaled by how far off it is.
    logits = anchors.objectness.gather(1, chosen)
    errors = functional.binary_cross_entropy_with_logits(logits, salience, reduction="none")
    positive = (errors * (logits.sigmoid() - salience).square() * weights).sum()
    near_an_object = (affinity > 0.5 * best[..., :1]).any(1).scatter(1, chosen, weights > 0)
    errors = functional.softplus(anchors.objectness) * anchors.objectness.sigmoid().square()
    negative = (errors * ~(near_an_object | ignored)).sum() / _ANCHORS_PER_OBJECT

    wanted = encode(boxes.repeat_interleave(_ANCHORS_PER_OBJECT, 1), anchors.boxes[chosen])
    return {
        "anchor objectness": 5 * (positive + negative) / objects,
        "proposal": 0.7 * _box_loss(take(anchors.offsets, chosen), wanted, weights * salience),
    }


def _training_boxes(network: FasterRcnn, anchors: Anchors, truth: Truth, count: int) -> Tensor:
    """Boxes near the true ones teach the second stage before the first proposes well."""
    slots = torch.arange(_JITTERED, device=truth.labels.device)
    learnt = (truth.labels > 0).sum(1, keepdim=True).clamp(min=1)
    nearby = take(truth.outlines[..., :4], slots % learnt)
    jittered = decode(torch.randn_like(nearby) * 0.14, nearby)
    return torch.cat([network.rpn.best(anchors, count)[0], jittered], 1)


def _class_loss(logits: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    """Label 0 is background, which is taught as the last class."""
    weights = weights * ((labels != IGNORED) & (labels != ANY_CLASS))
    weights = torch.where(labels == 0, _BACKGROUND_NAMING_WEIGHT * weights, weights)
    classes = (labels - 1) % logits.shape[-1]
    errors = functional.cross_entropy(
        logits.flatten(0, -2), classes.flatten(), reduction="none", label_smoothing=0.01
    )
    return _weighted_mean(errors, weights.flatten())


def detection_losses(
    network: FasterRcnn,
    images: Tensor,
    truth: Truth,
    proposals: int = 12,
    close_ups: Tensor | None = None,
    their_labels: Tensor | None = None,
) -> dict[str, Tensor]:
    """Returns each loss by name. Further `close_ups` teach only the classes."""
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
        # At full weight the jittered boxes would make every score too confident.
        weights = functional.pad(best.new_ones(proposals), (0, _JITTERED), value=0.3)
        weights = weights * ((best >= low) | ~ignored)
        is_named = best >= _NAMED_IOU
        labels = torch.where(is_named, truth.labels.gather(1, match), -(best >= low).long())
    errors = functional.binary_cross_entropy_with_logits(
        predicted.objectness, quality * salience, reduction="none"
    )
    wanted = encode(matched[..., :4], boxes)
    losses = {
        **_first_stage(regions.anchors, truth),
        "objectness": 4 * _weighted_mean(errors, weights),
        "class": 1.5 * _class_loss(predicted.class_logits, labels, weights),
        "box": _box_loss(predicted.offsets, wanted, (best >= low) * salience),
        "outline": 0.3 * _box_loss(predicted.cuts, matched[..., 4:], is_named * salience),
    }
    if their_labels is not None:
        everyone = torch.ones_like(their_labels, dtype=torch.float32)
        losses["close-up"] = 2.5 * _class_loss(predicted.close_up_logits, their_labels, everyone)
    return losses
