"""Defines a two-stage Faster R-CNN in which every tensor has a fixed shape."""

from typing import NamedTuple

from torch import Tensor, nn

from .backbones import Backbone
from .boxes import as_rois
from .heads import Head, pooled_features
from .postprocess import Predictions, postprocess
from .proposals import Anchors, RegionProposals


class Regions(NamedTuple):
    """The first stage's results for a batch: normalised pixels, feature maps and anchors."""

    pixels: Tensor
    features: list[Tensor]
    anchors: Anchors


def _centred(images: Tensor) -> Tensor:
    return (images - 64) / 64


class FasterRcnn(nn.Module):
    """The detector's network, which runs the backbone and then both stages.

    It takes canvases (batch, 1, height, width) of 0 to 255, with sides divisible by 32.

    One output says whether a box holds an object, and another which class that would be. The last
    class is `object`, and its score is the objectness. Weights of model format 1 have no such
    class, and their first output is the background's logit: they take `has_objectness=False`.
    """

    def __init__(
        self, backbone: Backbone, head: Head, classes: int, *, has_objectness: bool = True
    ) -> None:
        super().__init__()
        self.backbone, self.has_objectness = backbone, has_objectness
        self.rpn = RegionProposals(backbone.channels, backbone.strides)
        self.head = head
        # The outputs are objectness, four box offsets and four corner cuts.
        self.predictor = nn.Linear(head.width, 1 + 4 + 4)
        self.classifier = nn.Linear(head.width, classes)
        for layer in (self.predictor, self.classifier):
            nn.init.normal_(layer.weight, std=0.01)
            nn.init.zeros_(layer.bias)

    def regions(self, images: Tensor) -> Regions:
        """Runs the backbone and the region proposal network."""
        pixels = _centred(images)
        features = self.backbone(pixels)
        return Regions(pixels, features, self.rpn.anchors(images, features))

    def predict(
        self, regions: Regions, boxes: Tensor, close_ups: Tensor | None = None
    ) -> Predictions:
        """Runs the second stage on boxes (batch, count, 4).

        `close_ups` are extra crops (crops, 1, side, side) of 0 to 255, which are only classified.
        """
        batch, count, _ = boxes.shape
        rois = as_rois(boxes)
        pooled = pooled_features(regions.features, self.backbone.strides, rois)
        extra = None if close_ups is None else _centred(close_ups)
        finding, naming = self.head(pooled, regions.pixels, rois, extra)
        outputs = self.predictor(finding).float().unflatten(0, (batch, count))
        objectness, offsets, cuts = outputs.split([1, 4, 4], -1)
        logits = self.classifier(naming).float()
        of_boxes = logits[: batch * count].unflatten(0, (batch, count))
        # The outputs start near 0, so this starts boxes at their proposals, with typical cuts.
        offsets, cuts = offsets * 0.2, cuts * 0.2 + 0.3
        return Predictions(objectness[..., 0], offsets, cuts, of_boxes, logits[batch * count :])

    def forward(self, images: Tensor, proposals: int) -> tuple[Tensor, Tensor]:
        """Returns outlines (batch, proposals, 8) and scores (batch, proposals, classes)."""
        regions = self.regions(images)
        boxes, logits = self.rpn.best(regions.anchors, proposals)
        predicted = self.predict(regions, boxes)
        return postprocess(predicted, boxes, logits, has_objectness=self.has_objectness)
