"""The second stage's networks. Each turns regions into one vector apiece."""

from __future__ import annotations

from typing import TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models.detection.faster_rcnn import TwoMLPHead
from torchvision.ops import roi_align

from .backbones import stage

ROI_SIZE = 7
CLOSE_UP_SIZE = 40
HALVING_SIDES = 68, 136
"""A larger close-up is cut from the canvas at half its size, and then at a quarter."""
Length = TypeVar("Length", float, Tensor)


def close_up_side(length: Length) -> Length:
    return 1.3 * length + 8


class Head(nn.Module):
    """Fully connected layers on the pooled features."""

    def __init__(self, layers: nn.Module, width: int) -> None:
        super().__init__()
        self.layers, self.width = layers, width

    def forward(self, pooled: Tensor, pixels: Tensor, rois: Tensor, extra: Tensor | None) -> Tensor:
        return self.layers(pooled)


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


class CloseUpHead(Head):
    """Also looks at each region's own pixels, at one size, so near targets teach it far ones."""

    def __init__(self, channels: int, width: int, averaged: bool) -> None:
        super().__init__(TwoMLPHead(channels * ROI_SIZE**2, width), width)
        stages = stage(1, 16, 0), stage(16, 48, 1), stage(48, 96, 2), stage(96, 128, 1)
        self.close_up = nn.Sequential(*stages, nn.Flatten())
        self.join = nn.Sequential(nn.Linear(128 * 3 * 3 + width, width), nn.ReLU())
        self._averaged = averaged

    def forward(self, pooled: Tensor, pixels: Tensor, rois: Tensor, extra: Tensor | None) -> Tensor:
        """`extra` holds close-ups that have no region. Their vectors follow the regions'."""
        image, low, high = rois.split([1, 2, 2], 1)
        centre, side = (low + high) / 2, close_up_side((high - low).amax(1, keepdim=True))
        corners = torch.cat([centre - side / 2, centre + side / 2], 1)
        if self._averaged:
            patches = _averaged_close_ups(pixels, image, corners, side)
        else:
            patches = _cut(pixels, image, corners)
        context = self.layers(pooled)
        if extra is not None:
            patches = torch.cat([patches, extra])
            context = functional.pad(context, (0, 0, 0, len(extra)))
        seen = self.close_up(patches.to(memory_format=torch.channels_last))
        return self.join(torch.cat([context, seen], 1))
