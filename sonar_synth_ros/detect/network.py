"""A two-stage Faster R-CNN whose every tensor has a fixed shape."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.faster_rcnn import TwoMLPHead
from torchvision.models.detection.image_list import ImageList
from torchvision.models.detection.rpn import RPNHead
from torchvision.ops import roi_align

from .backbones import Backbone, ResNetPyramid, Slim, ThreeConvolutions
from .heads import ROI_SIZE, CloseUpHead, Head

_CANDIDATES = 160
_DISTINCT_IOU, _SECOND_IOU, _VOTING_IOU, _DETECTION_IOU, _CONTAINED = 0.5, 0.7, 0.4, 0.3, 0.7
_DISTINCT_LEAD, _RUNNER_UP = 2.0, 0.25
_SECOND_STAGE_SHARE, _AVERAGING_IOU = 0.7, 0.6
_MAX_GROWTH = math.log(16)


class View(NamedTuple):
    """One look at the canvas."""

    scale: float = 1
    mirrored: bool = False
    proposals: int = 20


_VIEWS = {
    "fast": (View(),),
    "accurate": (
        *(View(scale, mirrored, 16) for scale in (2 / 3, 7 / 15) for mirrored in (False, True)),
        View(1, True, 16),
    ),
}
SAME_WEIGHTS = _VIEWS.keys()
"""Presets that differ only in how they look at the canvas."""


class Regions(NamedTuple):
    """The first stage's output: one objectness and four offsets for every anchor."""

    pixels: Tensor
    features: list[Tensor]
    anchors: Tensor
    objectness: Tensor
    offsets: Tensor


def _centred(images: Tensor) -> Tensor:
    return (images - 64) / 64


def _centre_size(boxes: Tensor) -> tuple[Tensor, Tensor]:
    return (boxes[..., :2] + boxes[..., 2:]) / 2, boxes[..., 2:] - boxes[..., :2]


def encode(boxes: Tensor, references: Tensor) -> Tensor:
    (centre, size), (from_centre, from_size) = _centre_size(boxes), _centre_size(references)
    return torch.cat([(centre - from_centre) / from_size, torch.log(size / from_size)], -1)


def decode(offsets: Tensor, references: Tensor) -> Tensor:
    centre, size = _centre_size(references)
    centre = centre + offsets[..., :2] * size
    half = offsets[..., 2:].clamp(-_MAX_GROWTH, _MAX_GROWTH).exp() * size / 2
    return torch.cat([centre - half, centre + half], -1)


def take(values: Tensor, indices: Tensor) -> Tensor:
    """Rows of (batch, count, width) at (batch, chosen)."""
    return values.gather(1, indices[..., None].expand(-1, -1, values.shape[-1]))


def _area(boxes: Tensor) -> Tensor:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def _shared_area(rows: Tensor, columns: Tensor) -> Tensor:
    # Side by side on whole rows, which is several times faster than torchvision's pairs.
    a, b = rows[:, :, None].unbind(-1), columns.transpose(1, 2).contiguous()[:, None].unbind(2)
    width, height = ((a[i + 2].minimum(b[i + 2]) - a[i].maximum(b[i])).relu() for i in (0, 1))
    return width * height


def box_iou(rows: Tensor, columns: Tensor) -> Tensor:
    """(batch, rows, columns) from two batches of boxes."""
    shared = _shared_area(rows, columns)
    return shared / (_area(rows)[:, :, None] + _area(columns)[:, None] - shared)


def _survivors(clashes: Tensor) -> Tensor:
    """Non-maximum suppression as matrix steps: 1 for each box that no better survivor hides."""
    clashes = clashes.float().triu(1)
    unopposed = 1 - clashes.amax(1)
    return 1 - (clashes * unopposed[..., None]).amax(1)


def _suppression(boxes: Tensor, classes: Tensor) -> Tensor:
    """A factor for each score: 0 under a better box of its class, and small under another's."""
    smaller = _area(boxes)[:, :, None].minimum(_area(boxes)[:, None])
    # A limb inside a body overlaps it little, and is the same object all the same.
    contained = _shared_area(boxes, boxes) > _CONTAINED * smaller
    clashes = (box_iou(boxes, boxes) > _DETECTION_IOU) | contained
    best_of_class = _survivors(clashes & (classes[:, :, None] == classes[:, None]))
    return best_of_class * _survivors(clashes).clamp(min=_RUNNER_UP)


def _voted(boxes: Tensor, cuts: Tensor, logits: Tensor, likely: Tensor) -> tuple[Tensor, ...]:
    """Sightings of one object vote on its class, and close ones on its box, which steadies it."""
    iou = box_iou(boxes, boxes)

    def mean(values: Tensor, least_iou: float) -> Tensor:
        votes = ((iou > least_iou) * likely[:, None])[..., None]
        return (votes * values[:, None]).sum(2) / votes.sum(2)

    odds = mean(logits, _VOTING_IOU).softmax(-1)[..., 1:]
    # Both stages must agree.
    scores = odds**_SECOND_STAGE_SHARE * likely[..., None] ** (1 - _SECOND_STAGE_SHARE)
    return mean(boxes, _AVERAGING_IOU), cuts, scores


class FasterRcnn(nn.Module):
    """Takes canvases (batch, 1, height, width) of 0 to 255, with sides divisible by 32."""

    def __init__(
        self, backbone: Backbone, head: Head, classes: int, views: Sequence[View] = (View(),)
    ) -> None:
        super().__init__()
        self.backbone, self.views = backbone, views
        single = len(backbone.strides) == 1
        sizes = [(16, 32, 64, 128) if single else (2 * s, 3 * s, 5 * s) for s in backbone.strides]
        self.anchor_generator = AnchorGenerator(tuple(sizes), ((0.5, 1.0, 2.0),) * len(sizes))
        self._per_cell = self.anchor_generator.num_anchors_per_location()[0]
        self.rpn = RPNHead(backbone.channels, self._per_cell, conv_depth=int(not single))
        nn.init.constant_(self.rpn.cls_logits.bias, -5.0)
        self.head = head
        # Background and the classes; four offsets; four corner cuts.
        self._outputs = [classes + 1, 4, 4]
        self.predictor = nn.Linear(head.width, sum(self._outputs))
        nn.init.normal_(self.predictor.weight, std=0.01)
        nn.init.zeros_(self.predictor.bias)

    def regions(self, images: Tensor) -> Regions:
        pixels = _centred(images)
        features = self.backbone(pixels)
        objectness, offsets = (
            torch.cat([each.permute(0, 2, 3, 1).flatten(1) for each in levels], 1).float()
            for levels in self.rpn(features)
        )
        one_image = ImageList(images[:1], [(images.shape[2], images.shape[3])])
        anchors = self.anchor_generator(one_image, [level[:1].float() for level in features])[0]
        return Regions(pixels, features, anchors, objectness, offsets.unflatten(1, (-1, 4)))

    def propose(
        self, regions: Regions, count: int, *, seconds: bool = False
    ) -> tuple[Tensor, Tensor]:
        """The `count` best distinct boxes, from each cell's best anchor, and their objectness.

        With `seconds`, another view of a likely object comes before a distinct but unlikely box.
        """
        scores, shapes = regions.objectness.unflatten(1, (-1, self._per_cell)).max(-1)
        scores, cells = scores.topk(min(_CANDIDATES, scores.shape[1]))
        chosen = cells * self._per_cell + shapes.gather(1, cells)
        boxes = decode(take(regions.offsets, chosen), regions.anchors[chosen])
        iou = box_iou(boxes, boxes)
        lead = (_DISTINCT_LEAD if seconds else 100) * _survivors(iou > _DISTINCT_IOU)
        if seconds:
            lead = lead + 100 * _survivors(iou > _SECOND_IOU)
        best = (scores + lead).topk(count).indices
        return take(boxes, best), scores.gather(1, best)

    def classify(
        self, regions: Regions, boxes: Tensor, close_ups: Tensor | None = None
    ) -> tuple[Tensor, ...]:
        """The second stage: each box's class logits, offsets and corner cuts; close-ups' logits."""
        batch, count, _ = boxes.shape
        image = torch.arange(batch, device=boxes.device, dtype=boxes.dtype)
        rois = torch.cat([image[:, None, None].expand(-1, count, 1), boxes], -1).flatten(0, 1)
        strides = self.backbone.strides
        pooled, *coarser = (
            roi_align(level.float(), rois, ROI_SIZE, 1 / stride, sampling_ratio=1, aligned=True)
            for level, stride in zip(regions.features, strides, strict=True)
        )
        # Every level is pooled and one is picked, since sorting boxes by level varies in shape.
        side = ((rois[:, 3] - rois[:, 1]) * (rois[:, 4] - rois[:, 2])).sqrt()[:, None, None, None]
        for level, stride in zip(coarser, strides[1:], strict=True):
            pooled = torch.where(side > 4 * stride, level, pooled)
        extra = None if close_ups is None else _centred(close_ups)
        outputs = self.predictor(self.head(pooled, regions.pixels, rois, extra)).float()
        of_boxes = outputs[: batch * count].unflatten(0, (batch, count))
        logits, offsets, cuts = of_boxes.split(self._outputs, -1)
        return logits, offsets * 0.2, cuts * 0.2 + 0.3, outputs[batch * count :, : logits.shape[2]]

    def _sightings(self, images: Tensor, view: View) -> tuple[Tensor, ...]:
        """Boxes in the pixels of `images`, corner cuts, class logits, and objectness."""
        height, width = images.shape[2:]
        if view.scale != 1:
            size = [round(side * view.scale / 32) * 32 for side in (height, width)]
            images = functional.interpolate(images, size, mode="bilinear")
        regions = self.regions(images.flip(3) if view.mirrored else images)
        proposals, objectness = self.propose(regions, view.proposals, seconds=True)
        logits, offsets, cuts, _ = self.classify(regions, proposals)
        boxes = decode(offsets, proposals)
        if view.scale != 1 or view.mirrored:
            x0, x1 = (boxes[..., side] * (width / images.shape[3]) for side in (0, 2))
            y0, y1 = (boxes[..., side] * (height / images.shape[2]) for side in (1, 3))
            x0, x1 = (width - x1, width - x0) if view.mirrored else (x0, x1)
            boxes = torch.stack([x0, y0, x1, y1], -1)
        if view.mirrored:
            cuts = cuts.unflatten(-1, (2, 2)).flip(-1).flatten(-2)
        return boxes, cuts, logits, objectness.sigmoid() + 1e-6

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Outlines (box and corner cuts), scores and class indices. A suppressed row scores 0."""
        seen = [self._sightings(images, view) for view in self.views]
        each_view = [_voted(*each) for each in seen]
        boxes, cuts, scores = (torch.cat(parts, 1) for parts in zip(*each_view, strict=True))
        if len(self.views) > 1:
            # An object gets the mean of each view's best score for it.
            nearby = (box_iou(boxes, boxes) > _VOTING_IOU)[..., None] * scores[:, None]
            by_view = nearby.split([view.proposals for view in self.views], 2)
            mean = torch.stack([each.amax(2) for each in by_view]).mean(0)
            scores = scores * mean / (nearby.amax(2) + 1e-9)
        kinds = scores.shape[-1]
        scores, order = scores.flatten(1).topk(boxes.shape[1] * min(kinds, 2))
        outlines, classes = (
            take(torch.cat([boxes, cuts.clamp(0, 1)], -1), order // kinds),
            order % kinds,
        )
        return outlines, scores * _suppression(outlines[..., :4], classes), classes


def build_network(
    preset: str, classes: int, *, imagenet: bool = False, averaged_close_ups: bool = True
) -> FasterRcnn:
    """`imagenet` downloads a ResNet's pretrained weights; the other presets have none."""
    if preset in _VIEWS:
        return FasterRcnn(
            Slim(), CloseUpHead(Slim.channels, 160, averaged_close_ups), classes, _VIEWS[preset]
        )
    if preset == "paper":
        inputs = ThreeConvolutions.channels * ROI_SIZE**2
        layers = nn.Sequential(nn.Flatten(), nn.Linear(inputs, 200), nn.ReLU())
        return FasterRcnn(ThreeConvolutions(), Head(layers, 200), classes)
    head = Head(TwoMLPHead(ResNetPyramid.channels * ROI_SIZE**2, 512), 512)
    return FasterRcnn(ResNetPyramid(preset, imagenet), head, classes)
