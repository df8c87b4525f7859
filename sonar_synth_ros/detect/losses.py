"""Faster R-CNN's losses, for a whole batch at once."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional
from torchvision.ops import sigmoid_focal_loss

from .network import FasterRcnn, Regions, box_iou, decode, encode, take

PADDING, IGNORED = 0, -1
_JITTERED = 3


def _overlaps(boxes: Tensor, truth: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """IoU with each real object (batch, objects, boxes), and which boxes touch an ignored one."""
    iou = box_iou(truth, boxes)
    return iou * (labels > 0)[..., None], (iou * (labels == IGNORED)[..., None]).amax(1) > 0.15


def _mean_where(values: Tensor, chosen: Tensor) -> Tensor:
    return torch.where(chosen, values, 0).sum() / chosen.sum().clamp(min=1)


def _box_loss(offsets: Tensor, wanted: Tensor, chosen: Tensor) -> Tensor:
    errors = functional.smooth_l1_loss(offsets, wanted, beta=0.03, reduction="none")
    return _mean_where(errors.sum(-1), chosen)


def _first_stage(regions: Regions, truth: Tensor, labels: Tensor) -> dict[str, Tensor]:
    iou, ignored = _overlaps(regions.anchors[None], truth, labels)
    best, match = iou.max(1)
    # Every object gets its closest anchors, however small or thin it is.
    closest = ((iou >= 0.9 * iou.amax(2, keepdim=True)) & (iou > 0.05)).any(1)
    positive = (best >= 0.5) | closest
    counted = positive | ((best < 0.35) & ~ignored)
    focal = sigmoid_focal_loss(regions.objectness, positive.float(), alpha=0.4)
    wanted = encode(take(truth, match), regions.anchors)
    return {
        "objectness": 2 * (focal * counted).sum() / positive.sum().clamp(min=len(truth)),
        "proposal": 0.5 * _box_loss(regions.offsets, wanted, positive),
    }


def detection_losses(
    network: FasterRcnn,
    images: Tensor,
    outlines: Tensor,
    labels: Tensor,
    proposals: int = 12,
    close_ups: Tensor | None = None,
    their_labels: Tensor | None = None,
) -> dict[str, Tensor]:
    """`outlines` is (batch, objects, 8). `labels` counts classes from 1, and lists them first."""
    regions = network.regions(images)
    truth = outlines[..., :4]
    with torch.no_grad():
        # Boxes near the true ones teach the second stage before the first proposes well.
        slots = torch.arange(_JITTERED, device=labels.device)
        nearby = take(truth, slots % (labels > 0).sum(1, keepdim=True).clamp(min=1))
        jittered = decode(torch.randn_like(nearby) * 0.14, nearby)
        boxes = torch.cat([network.propose(regions, proposals)[0], jittered], 1)
        iou, ignored = _overlaps(boxes, truth, labels)
        best, match = iou.max(1)
        positive = best >= 0.45
        counted = positive | ((best < 0.3) & ~ignored)
        # At full weight the jittered boxes would make every score too confident.
        weights = functional.pad(counted.new_ones(proposals).float(), (0, _JITTERED), value=0.3)
        classes = torch.where(positive, labels.gather(1, match), 0)
        matched = take(outlines, match)
    logits, offsets, cuts, their_logits = network.classify(regions, boxes, close_ups)
    class_errors = functional.cross_entropy(logits.transpose(1, 2), classes, reduction="none")
    losses = {
        **_first_stage(regions, truth, labels),
        "class": 3 * _mean_where(class_errors * weights, counted),
        "box": _box_loss(offsets, encode(matched[..., :4], boxes), best >= 0.3),
        "outline": 0.3 * _box_loss(cuts, matched[..., 4:], positive),
    }
    if their_labels is not None:
        losses["close-up"] = 3 * functional.cross_entropy(
            their_logits, their_labels, ignore_index=IGNORED, label_smoothing=0.02
        )
    return losses
