"""Test-time augmentation: runs the network on a canvas at other sizes or mirrored."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..suppression import pairwise_iou
from .network import FasterRcnn
from .postprocess import VOTING_IOU

# In a view's own pixels: it has no say on an object this short, and a full say from twice that.
_SHORTEST_SEEN = 10


class Transform(NamedTuple):
    """One look at the canvas."""

    scale: float = 1
    mirrored: bool = False
    proposals: int = 20

    def of(self, images: Tensor) -> Tensor:
        if self.scale != 1:
            size = [round(side * self.scale / 32) * 32 for side in images.shape[2:]]
            images = functional.interpolate(images, size, mode="bilinear")
        return images.flip(3) if self.mirrored else images

    def restored(self, outlines: Tensor, shown: Tensor, images: Tensor) -> Tensor:
        """Returns outlines in the pixels of `images`, from those in the pixels of `shown`."""
        boxes, cuts = outlines.split(4, -1)
        height, width = images.shape[2:]
        if self.scale != 1 or self.mirrored:
            x0, x1 = (boxes[..., side] * (width / shown.shape[3]) for side in (0, 2))
            y0, y1 = (boxes[..., side] * (height / shown.shape[2]) for side in (1, 3))
            x0, x1 = (width - x1, width - x0) if self.mirrored else (x0, x1)
            boxes = torch.stack([x0, y0, x1, y1], -1)
        if self.mirrored:
            cuts = cuts.unflatten(-1, (2, 2)).flip(-1).flatten(-2)
        return torch.cat([boxes, cuts], -1)


def _merged(
    transforms: Sequence[Transform], raw_detections: Sequence[tuple[Tensor, Tensor]]
) -> tuple[Tensor, Tensor]:
    """Joins each view's outlines and scores. An object gets the mean of their best scores for it.

    A view in which the object is too small to see is left out of that mean.
    """
    if len(transforms) == 1:
        return raw_detections[0]
    outlines, scores = (torch.cat(parts, 1) for parts in zip(*raw_detections, strict=True))
    boxes = outlines[..., :4]
    nearby = (pairwise_iou(boxes, boxes) > VOTING_IOU)[..., None] * scores[:, None]
    best = [
        each.amax(2) for each in nearby.split([transform.proposals for transform in transforms], 2)
    ]
    length = (boxes[..., 2:] - boxes[..., :2]).amax(-1, keepdim=True)
    weights = torch.stack(
        [(length * each.scale / _SHORTEST_SEEN - 1).clamp(0.01, 1.0) for each in transforms]
    )
    mean = (weights * torch.stack(best)).sum(0) / weights.sum(0)
    return outlines, scores * mean / (nearby.amax(2) + 1e-9)


PLAIN = (Transform(),)
PRESET_TRANSFORMS = {
    "accurate": [Transform(scale, mirrored) for scale in (1, 2 / 3) for mirrored in (False, True)]
}


class AugmentedNetwork(nn.Module):
    """Runs a network under each transform of its input, and merges the detections."""

    def __init__(self, network: FasterRcnn, transforms: Sequence[Transform] = PLAIN) -> None:
        super().__init__()
        self.network, self.transforms = network, transforms

    def candidates(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """Returns outlines (batch, count, 8) and scores (batch, count, classes), unsuppressed."""
        raw_detections = []
        for transform in self.transforms:
            shown = transform.of(images)
            outlines, scores = self.network(shown, transform.proposals)
            raw_detections.append((transform.restored(outlines, shown, images), scores))
        return _merged(self.transforms, raw_detections)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Returns a graph's outputs: an outline, score and class for each candidate and class."""
        outlines, scores = self.candidates(images)
        batch, count, classes = scores.shape
        indices = torch.arange(classes, device=scores.device).repeat(batch, count)
        repeated = outlines[:, :, None].expand(-1, -1, classes, -1)
        return repeated.flatten(1, 2), scores.flatten(1), indices
