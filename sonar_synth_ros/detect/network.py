"""A two-stage Faster R-CNN whose every tensor has a fixed shape."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torchvision.models.detection.faster_rcnn import TwoMLPHead

from .backbones import Backbone, ResNetPyramid, Slim, ThreeConvolutions
from .boxes import decode
from .heads import ROI_SIZE, CloseUpHead, Head, pooled_features
from .proposals import Anchors, RegionProposals
from .views import PRESET_VIEWS, View, merged, voted

SAME_WEIGHTS = PRESET_VIEWS.keys()
"""Presets that differ only in how they look at the canvas."""
# Both stages must agree, so a score is a weighted geometric mean of theirs. The thresholds of a
# model of format 1 were set for another weight.
_SECOND_STAGE_SHARE, _FORMAT_1_SHARE = 0.5, 0.7


class Regions(NamedTuple):
    """What the first stage makes of a batch of canvases."""

    pixels: Tensor
    features: list[Tensor]
    anchors: Anchors


class Predictions(NamedTuple):
    """What the second stage makes of each box."""

    objectness: Tensor
    offsets: Tensor
    cuts: Tensor
    class_logits: Tensor
    close_up_logits: Tensor
    """The class logits of close-ups that have no box."""


def _centred(images: Tensor) -> Tensor:
    return (images - 64) / 64


class FasterRcnn(nn.Module):
    """Takes canvases (batch, 1, height, width) of 0 to 255, with sides divisible by 32.

    One output says whether a box holds an object, and another which class that would be. The last
    class is `object`, and its score is the objectness. Weights of model format 1 have no such
    class, and their first output is the background's logit: they take `has_objectness=False`.
    """

    def __init__(
        self,
        backbone: Backbone,
        head: Head,
        classes: int,
        views: Sequence[View] = (View(),),
        *,
        has_objectness: bool = True,
    ) -> None:
        super().__init__()
        self.backbone, self.views, self.has_objectness = backbone, views, has_objectness
        self.rpn = RegionProposals(backbone.channels, backbone.strides)
        self.head = head
        # Objectness, four offsets and four corner cuts.
        self.predictor = nn.Linear(head.width, 1 + 4 + 4)
        self.classifier = nn.Linear(head.width, classes)
        for layer in (self.predictor, self.classifier):
            nn.init.normal_(layer.weight, std=0.01)
            nn.init.zeros_(layer.bias)

    def regions(self, images: Tensor) -> Regions:
        pixels = _centred(images)
        features = self.backbone(pixels)
        return Regions(pixels, features, self.rpn.anchors(images, features))

    def predict(
        self, regions: Regions, boxes: Tensor, close_ups: Tensor | None = None
    ) -> Predictions:
        batch, count, _ = boxes.shape
        image = torch.arange(batch, device=boxes.device, dtype=boxes.dtype)
        rois = torch.cat([image[:, None, None].expand(-1, count, 1), boxes], -1).flatten(0, 1)
        pooled = pooled_features(regions.features, self.backbone.strides, rois)
        extra = None if close_ups is None else _centred(close_ups)
        finding, naming = self.head(pooled, regions.pixels, rois, extra)
        outputs = self.predictor(finding).float().unflatten(0, (batch, count))
        objectness, offsets, cuts = outputs.split([1, 4, 4], -1)
        logits = self.classifier(naming).float()
        of_boxes = logits[: batch * count].unflatten(0, (batch, count))
        return Predictions(
            objectness[..., 0], offsets * 0.2, cuts * 0.2 + 0.3, of_boxes, logits[batch * count :]
        )

    def _probabilities(self, objectness: Tensor, class_logits: Tensor) -> Tensor:
        if not self.has_objectness:
            return torch.cat([objectness, class_logits], -1).softmax(-1)[..., 1:]
        named = class_logits.softmax(-1)[..., :-1]
        return objectness.sigmoid() * torch.cat([named, torch.ones_like(objectness)], -1)

    def _look(self, images: Tensor, view: View) -> tuple[Tensor, Tensor]:
        """Returns one view's outlines in the pixels of `images`, and their scores by class."""
        shown = view.of(images)
        regions = self.regions(shown)
        proposals, first_logits = self.rpn.best(regions.anchors, view.proposals)
        predicted = self.predict(regions, proposals)
        first = first_logits.sigmoid() + 1e-6
        logits = torch.cat([predicted.objectness[..., None], predicted.class_logits], -1)
        boxes, logits = voted(decode(predicted.offsets, proposals), logits, first)
        second = self._probabilities(logits[..., :1], logits[..., 1:])
        share = _SECOND_STAGE_SHARE if self.has_objectness else _FORMAT_1_SHARE
        scores = second**share * first[..., None] ** (1 - share)
        return view.restored(boxes, predicted.cuts.clamp(0, 1), shown, images), scores

    def candidates(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """Returns outlines (batch, count, 8) and scores (batch, count, classes), unsuppressed."""
        return merged(self.views, [self._look(images, view) for view in self.views])

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        return as_rows(*self.candidates(images))


def as_rows(outlines: Tensor, scores: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Returns a graph's outputs: an outline, a score and a class for each candidate and class."""
    batch, count, classes = scores.shape
    indices = torch.arange(classes, device=scores.device).repeat(batch, count)
    repeated = outlines[:, :, None].expand(-1, -1, classes, -1)
    return repeated.flatten(1, 2), scores.flatten(1), indices


def build_network(
    preset: str,
    classes: int,
    *,
    imagenet: bool = False,
    averaged_close_ups: bool = True,
    has_objectness: bool = True,
) -> FasterRcnn:
    """`imagenet` downloads a ResNet's pretrained weights; the other presets have none."""
    backbone: Backbone
    head: Head
    if preset in PRESET_VIEWS:
        backbone, head = Slim(), CloseUpHead(Slim.channels, 160, averaged_close_ups)
    elif preset == "paper":
        inputs = ThreeConvolutions.channels * ROI_SIZE**2
        layers = nn.Sequential(nn.Flatten(), nn.Linear(inputs, 200), nn.ReLU())
        backbone, head = ThreeConvolutions(), Head(layers, 200)
    else:
        backbone = ResNetPyramid(preset, imagenet)
        head = Head(TwoMLPHead(ResNetPyramid.channels * ROI_SIZE**2, 512), 512)
    views = PRESET_VIEWS.get(preset, (View(),))
    return FasterRcnn(backbone, head, classes, views, has_objectness=has_objectness)
