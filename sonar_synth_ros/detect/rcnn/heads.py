"""Defines the second stage's heads.

A head gives each region one feature vector for its objectness and box, and one for its class. A
close-up is a square crop of the canvas round a region, resampled to a fixed size.
"""

from typing import TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models.detection.faster_rcnn import TwoMLPHead
from torchvision.ops import roi_align

from .backbones import Residual, stage

ROI_SIZE = 7
"""The side of the grid into which a region's features are pooled."""
CLOSE_UP_SIZE = 40
"""The side of a close-up, in its own pixels."""
HALVING_SIDES = 68, 136
"""A close-up that spans more canvas pixels than these is cut at half size, then at a quarter."""
Length = TypeVar("Length", float, Tensor)


def close_up_side(length: Length) -> Length:
    """Returns the side of the close-up round a box whose longer side is `length`, in pixels."""
    return 1.3 * length + 8


def pooled_features(features: list[Tensor], strides: tuple[int, ...], rois: Tensor) -> Tensor:
    """Returns each region's features, from the level that suits its size."""
    pooled, *coarser = (
        roi_align(level.float(), rois, ROI_SIZE, 1 / stride, sampling_ratio=1, aligned=True)
        for level, stride in zip(features, strides, strict=True)
    )
    # Every level is pooled and one is picked, since sorting boxes by level varies in shape.
    side = ((rois[:, 3] - rois[:, 1]) * (rois[:, 4] - rois[:, 2])).sqrt()[:, None, None, None]
    for level, stride in zip(coarser, strides[1:], strict=True):
        pooled = torch.where(side > 4 * stride, level, pooled)
    return pooled


class Head(nn.Module):
    """A head of fully connected layers on the pooled features, with one vector for both uses."""

    def __init__(self, layers: nn.Module, width: int) -> None:
        super().__init__()
        self.layers, self.width = layers, width

    def forward(
        self, pooled: Tensor, pixels: Tensor, rois: Tensor, extra: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """Returns each region's vectors (regions, width) for its box and for its class.

        `pooled` holds the features of the `rois`, and `pixels` the canvases that they lie in.
        """
        vectors = self.layers(pooled)
        return vectors, vectors


def _averaged_close_ups(pixels: Tensor, image: Tensor, corners: Tensor, side: Tensor) -> Tensor:
    """Crops close-ups, taking the large ones from an averaged, smaller copy of the canvas.

    Single samples of a large region would keep its speckle, and lose its thin lines.
    """
    batch, _, height, width = pixels.shape
    levels, halved = [pixels], pixels
    for limit in HALVING_SIDES:
        halved = functional.avg_pool2d(halved, 2)
        padding = 0, width - halved.shape[3], 0, height - halved.shape[2]
        levels.append(functional.pad(halved, padding))
        large = side > limit
        image, corners = image + batch * large, torch.where(large, corners / 2, corners)
    return _cropped(torch.cat(levels), image, corners)


def _cropped(pixels: Tensor, image: Tensor, corners: Tensor) -> Tensor:
    squares = torch.cat([image, corners], 1)
    return roi_align(pixels, squares, CLOSE_UP_SIZE, sampling_ratio=1, aligned=True)


class _Branch(nn.Module):
    """Makes one vector of a close-up's features and its region's context."""

    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.fine = nn.Sequential(*(Residual(96) for _ in range(depth)))
        self.coarse = stage(96, 128, 1)
        self.join = nn.Sequential(nn.Linear(128 * 3 * 3 + width, width), nn.ReLU())

    def forward(self, features: Tensor, context: Tensor) -> Tensor:
        return self.join(torch.cat([context, self.coarse(self.fine(features)).flatten(1)], 1))


class CloseUpHead(Head):
    """A head that also sees each region's close-up, so that near targets teach it far ones.

    Localisation (`finding`) and classification (`naming`) have a branch each, since they would
    compete for the weights of a shared one. `averaged` is `Model.averaged_close_ups`.
    """

    def __init__(self, channels: int, width: int, averaged: bool) -> None:
        super().__init__(TwoMLPHead(channels * ROI_SIZE**2, width), width)
        self.close_up = nn.Sequential(stage(1, 16, 0), stage(16, 48, 1), stage(48, 96, 2))
        self.finding, self.naming = _Branch(width, 0), _Branch(width, 1)
        self._averaged = averaged

    def forward(
        self, pooled: Tensor, pixels: Tensor, rois: Tensor, extra: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """Returns the regions' vectors for their boxes and for their classes.

        `extra` holds close-ups that have no region. Their class vectors follow the regions'.
        """
        image, low, high = rois.split([1, 2, 2], 1)
        centre, side = (low + high) / 2, close_up_side((high - low).amax(1, keepdim=True))
        corners = torch.cat([centre - side / 2, centre + side / 2], 1)
        if self._averaged:
            patches = _averaged_close_ups(pixels, image, corners, side)
        else:
            patches = _cropped(pixels, image, corners)
        context = self.layers(pooled)
        if extra is None:
            features = self.close_up(patches.to(memory_format=torch.channels_last))
            return self.finding(features, context), self.naming(features, context)
        features = self.close_up(torch.cat([patches, extra]).to(memory_format=torch.channels_last))
        padded = functional.pad(context, (0, 0, 0, len(extra)))
        return self.finding(features[: len(rois)], context), self.naming(features, padded)
