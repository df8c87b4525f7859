"""Does test-time augmentation, which also runs the network on a resized or mirrored canvas."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..suppression import pairwise_iou
from .network import FasterRcnn
from .postprocess import VOTING_IOU

# A transform has almost no weight for an object that it shrinks to this many pixels, and full
# weight from twice that.
_MIN_LENGTH = 10


class Transform(NamedTuple):
    """One test-time transform of the canvas, and the number of regions to propose under it."""

    scale: float = 1
    mirrored: bool = False
    proposals: int = 20

    def apply(self, images: Tensor) -> Tensor:
        """Returns the images resized and mirrored. Their sides stay multiples of 32."""
        if self.scale != 1:
            size = [round(side * self.scale / 32) * 32 for side in images.shape[2:]]
            images = functional.interpolate(images, size, mode="bilinear")
        return images.flip(3) if self.mirrored else images

    def restored(self, outlines: Tensor, transformed: Tensor, images: Tensor) -> Tensor:
        """Converts outlines from the pixels of `transformed` to those of the original `images`."""
        boxes, cuts = outlines.split(4, -1)
        height, width = images.shape[2:]
        if self.scale != 1 or self.mirrored:
            x0, x1 = (boxes[..., side] * (width / transformed.shape[3]) for side in (0, 2))
            y0, y1 = (boxes[..., side] * (height / transformed.shape[2]) for side in (1, 3))
            x0, x1 = (width - x1, width - x0) if self.mirrored else (x0, x1)
            boxes = torch.stack([x0, y0, x1, y1], -1)
        if self.mirrored:
            cuts = cuts.unflatten(-1, (2, 2)).flip(-1).flatten(-2)
        return torch.cat([boxes, cuts], -1)


def _merged(
    transforms: Sequence[Transform], raw_detections: Sequence[tuple[Tensor, Tensor]]
) -> tuple[Tensor, Tensor]:
    """Joins all transforms' outlines and scores. An object gets the mean of their best scores.

    A transform under which the object is too small to see is left out of that mean.
    """
    if len(transforms) == 1:
        return raw_detections[0]
    outlines, scores = (torch.cat(parts, 1) for parts in zip(*raw_detections, strict=True))
    boxes = outlines[..., :4]
    nearby = (pairwise_iou(boxes, boxes) > VOTING_IOU)[..., None] * scores[:, None]
    counts = [transform.proposals for transform in transforms]
    best = [each.amax(2) for each in nearby.split(counts, 2)]
    length = (boxes[..., 2:] - boxes[..., :2]).amax(-1, keepdim=True)
    weights = torch.stack([length * each.scale / _MIN_LENGTH - 1 for each in transforms])
    weights = weights.clamp(0.01, 1.0)
    mean = (weights * torch.stack(best)).sum(0) / weights.sum(0)
    return outlines, scores * mean / (nearby.amax(2) + 1e-9)


PLAIN = (Transform(),)
PRESET_TRANSFORMS = {
    "accurate": [Transform(scale, mirrored) for scale in (1, 2 / 3) for mirrored in (False, True)]
}
"""The transforms of each preset that has test-time augmentation. The others use `PLAIN`."""


class AugmentedNetwork(nn.Module):
    """Runs a network under each transform of its input, and merges the detections."""

    def __init__(self, network: FasterRcnn, transforms: Sequence[Transform] = PLAIN) -> None:
        super().__init__()
        self.network, self.transforms = network, transforms

    def candidates(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """Returns outlines (batch, count, 8) and scores (batch, count, classes), unsuppressed."""
        raw_detections = []
        for transform in self.transforms:
            transformed = transform.apply(images)
            outlines, scores = self.network(transformed, transform.proposals)
            raw_detections.append((transform.restored(outlines, transformed, images), scores))
        return _merged(self.transforms, raw_detections)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Returns the graph's outlines, scores and classes: a row for each candidate and class."""
        outlines, scores = self.candidates(images)
        batch, count, classes = scores.shape
        indices = torch.arange(classes, device=scores.device).repeat(batch, count)
        repeated = outlines[:, :, None].expand(-1, -1, classes, -1)
        return repeated.flatten(1, 2), scores.flatten(1), indices
