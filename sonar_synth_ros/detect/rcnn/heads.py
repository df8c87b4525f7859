"""The second stage's networks. Each gives a region one vector to find it and one to name it."""

from typing import TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models.detection.faster_rcnn import TwoMLPHead
from torchvision.ops import roi_align

from .backbones import Residual, stage

ROI_SIZE = 7
CLOSE_UP_SIZE = 40
HALVING_SIDES = 68, 136
"""A larger close-up is cut from the canvas at half its size, and then at a quarter."""
Length = TypeVar("Length", float, Tensor)


def close_up_side(length: Length) -> Length:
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
    """Fully connected layers on the pooled features, which serve both purposes."""

    def __init__(self, layers: nn.Module, width: int) -> None:
        super().__init__()
        self.layers, self.width = layers, width

    def forward(
        self, pooled: Tensor, pixels: Tensor, rois: Tensor, extra: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        vectors = self.layers(pooled)
        return vectors, vectors


def _averaged_close_ups(pixels: Tensor, image: Tensor, corners: Tensor, side: Tensor) -> Tensor:
    """Single samples of a large region would keep its speckle, and lose its thin lines."""
    batch, _, height, width = pixels.shape
    levels, halved = [pixels], pixels
    for limit in HALVING_SIDES:
        halved = functional.avg_pool2d(halved, 2)
        padding = 0, width - halved.shape[3], 0, height - halved.shape[2]
        levels.append(functional.pad(halved, padding))
        large = side > limit
        image, corners = image + batch * large, torch.where(large, corners / 2, corners)
    return _cut(torch.cat(levels), image, corners)


def _cut(pixels: Tensor, image: Tensor, corners: Tensor) -> Tensor:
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
    """Also looks at each region's own pixels, at one size, so near targets teach it far ones.

    Finding and naming have a branch each, since they compete for the weights of a shared one.
    """

    def __init__(self, channels: int, width: int, averaged: bool) -> None:
        super().__init__(TwoMLPHead(channels * ROI_SIZE**2, width), width)
        self.close_up = nn.Sequential(stage(1, 16, 0), stage(16, 48, 1), stage(48, 96, 2))
        self.finding, self.naming = _Branch(width, 0), _Branch(width, 1)
        self._averaged = averaged

    def forward(
        self, pooled: Tensor, pixels: Tensor, rois: Tensor, extra: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """`extra` holds close-ups that have no region. They are named after the regions."""
        image, low, high = rois.split([1, 2, 2], 1)
        centre, side = (low + high) / 2, close_up_side((high - low).amax(1, keepdim=True))
        corners = torch.cat([centre - side / 2, centre + side / 2], 1)
        if self._averaged:
            patches = _averaged_close_ups(pixels, image, corners, side)
        else:
            patches = _cut(pixels, image, corners)
        context = self.layers(pooled)
        if extra is None:
            features = self.close_up(patches.to(memory_format=torch.channels_last))
            return self.finding(features, context), self.naming(features, context)
        features = self.close_up(torch.cat([patches, extra]).to(memory_format=torch.channels_last))
        padded = functional.pad(context, (0, 0, 0, len(extra)))
        return self.finding(features[: len(rois)], context), self.naming(features, padded)
