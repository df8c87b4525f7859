"""Defines Faster R-CNN's first stage, the region proposal network."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.image_list import ImageList
from torchvision.models.detection.rpn import RPNHead

from ..suppression import non_maximum_suppression, pairwise_iou
from .boxes import decode, take

# At least this many of the best cells are decoded, and the proposals are chosen among them.
_CANDIDATES = 64
# The logits that a cell gains by beating its neighbours, and a box by overlapping no better one.
_PEAK_BONUS, _DISTINCT_BONUS = 2.0, 2.0
# A box overlaps another if their IoU is above this.
_DISTINCT_IOU = 0.5
# The rounds of suppression. Proposals are only ranked by it, so it need not be exact.
_ROUNDS = 2
# Every anchor starts with this objectness logit, since nearly all of them are background.
_PRIOR_LOGIT = -5.0


class Anchors(NamedTuple):
    """The anchor boxes (anchors, 4), and what the first stage predicts for them.

    `objectness` holds logits (batch, anchors), and `offsets` is (batch, anchors, 4).
    """

    boxes: Tensor
    objectness: Tensor
    offsets: Tensor
    is_peak: Tensor
    """For each cell, whether its best anchor beats those of the eight cells around it."""


class RegionProposals(RPNHead):
    """The region proposal network, for feature maps with these channels and strides."""

    def __init__(self, channels: int, strides: tuple[int, ...]) -> None:
        single = len(strides) == 1
        sizes = [(16, 32, 64, 128) if single else (2 * s, 3 * s, 5 * s) for s in strides]
        generator = AnchorGenerator(tuple(sizes), ((0.5, 1.0, 2.0),) * len(sizes))
        self._per_cell = generator.num_anchors_per_location()[0]
        super().__init__(channels, self._per_cell, conv_depth=int(not single))
        self.anchor_generator = generator
        nn.init.constant_(self.cls_logits.bias, _PRIOR_LOGIT)

    def anchors(self, images: Tensor, features: list[Tensor]) -> Anchors:
        """Returns every anchor of the images' feature maps, with its predictions."""
        logits, offsets = self(features)
        best = [each.detach().amax(1, keepdim=True).float() for each in logits]
        peaks = [each >= functional.max_pool2d(each, 3, 1, 1) for each in best]
        objectness, offsets, is_peak = (
            torch.cat([each.permute(0, 2, 3, 1).flatten(1) for each in levels], 1).float()
            for levels in (logits, offsets, peaks)
        )
        one_image = ImageList(images[:1], [(images.shape[2], images.shape[3])])
        boxes = self.anchor_generator(one_image, [level[:1].float() for level in features])[0]
        return Anchors(boxes, objectness, offsets.unflatten(1, (-1, 4)), is_peak)

    def best(self, anchors: Anchors, count: int) -> tuple[Tensor, Tensor]:
        """Returns `count` boxes, each from one cell's best anchor, and their objectness logits.

        A second box on a likely object comes before a distinct but unlikely one.
        """
        logits, shapes = anchors.objectness.unflatten(1, (-1, self._per_cell)).max(-1)
        candidates = min(max(_CANDIDATES, count), logits.shape[1])
        rank, cells = (logits + _PEAK_BONUS * anchors.is_peak).topk(candidates)
        chosen = cells * self._per_cell + shapes.gather(1, cells)
        boxes = decode(take(anchors.offsets, chosen), anchors.boxes[chosen])
        suppresses = (pairwise_iou(boxes, boxes) > _DISTINCT_IOU).float().triu(1)
        rank = rank + _DISTINCT_BONUS * non_maximum_suppression(suppresses, _ROUNDS)
        best = rank.topk(count).indices
        return take(boxes, best), logits.gather(1, cells.gather(1, best))
