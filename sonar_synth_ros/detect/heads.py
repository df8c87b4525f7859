"""The second stage's networks. Each turns regions into one vector apiece."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torchvision.models.detection.faster_rcnn import TwoMLPHead
from torchvision.ops import roi_align

from .backbones import stage

ROI_SIZE = 7
_CLOSE_UP_SIZE = 40


class Head(nn.Module):
    """Fully connected layers on the pooled features."""

    def __init__(self, layers: nn.Module, width: int) -> None:
        super().__init__()
        self.layers, self.width = layers, width

    def forward(self, pooled: Tensor, pixels: Tensor, rois: Tensor) -> Tensor:
        return self.layers(pooled)


class CloseUpHead(Head):
    """Also looks at each region's own pixels, at one size, so near targets teach it far ones."""

    def __init__(self, channels: int, width: int) -> None:
        super().__init__(TwoMLPHead(channels * ROI_SIZE**2, width), width)
        stages = stage(1, 16, 0), stage(16, 48, 1), stage(48, 96, 2), stage(96, 128, 1)
        self.close_up = nn.Sequential(*stages, nn.Flatten())
        self.join = nn.Sequential(nn.Linear(128 * 3 * 3 + width, width), nn.ReLU())

    def forward(self, pooled: Tensor, pixels: Tensor, rois: Tensor) -> Tensor:
        image, low, high = rois.split([1, 2, 2], 1)
        centre, half = (low + high) / 2, (high - low).amax(1, keepdim=True) * 0.65 + 4
        squares = torch.cat([image, centre - half, centre + half], 1)
        patches = roi_align(pixels, squares, _CLOSE_UP_SIZE, sampling_ratio=1, aligned=True)
        seen = self.close_up(patches.to(memory_format=torch.channels_last))
        return self.join(torch.cat([self.layers(pooled), seen], 1))
