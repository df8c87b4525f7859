"""Defines pix2pix's U-Net.

A refiner is scored by how well this network segments real frames after training on the refiner's
output.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

_WIDTHS = {"paper": (64, 128, 256, 512, 512, 512, 512, 512), "light": (24, 48, 64, 96, 96)}


class UNet(nn.Module):
    """Maps pictures (batch, 1, height, width) of any size to foreground logits of that shape."""

    def __init__(self, preset: str) -> None:
        super().__init__()
        widths = _WIDTHS[preset]
        self.down = nn.ModuleList([nn.Conv2d(1, widths[0], 4, 2, 1)])
        self.up = nn.ModuleList(
            [nn.Sequential(nn.ReLU(), nn.ConvTranspose2d(2 * widths[0], 1, 4, 2, 1))]
        )
        for level in range(1, len(widths)):
            outer, inner, innermost = widths[level - 1], widths[level], level == len(widths) - 1
            down = nn.Sequential(nn.LeakyReLU(0.2), nn.Conv2d(outer, inner, 4, 2, 1))
            up = nn.ConvTranspose2d(inner * (1 if innermost else 2), outer, 4, 2, 1)
            dropout = nn.Dropout(0.5 if level >= 4 and not innermost else 0)
            self.down.append(down if innermost else down.append(nn.BatchNorm2d(inner)))
            self.up.append(nn.Sequential(nn.ReLU(), up, nn.BatchNorm2d(outer), dropout))

    def forward(self, images: Tensor) -> Tensor:
        """Returns the logits of pictures whose values run from 0 to 1."""
        height, width = images.shape[2:]
        multiple = 2 ** len(self.down)
        features = functional.pad(4 * (images - 0.3), (0, -width % multiple, 0, -height % multiple))
        skips = []
        for layer in self.down:
            skips.append(features := layer(features))
        features = self.up[-1](skips.pop())
        for layer in list(self.up)[-2::-1]:
            features = layer(torch.cat([skips.pop(), features], 1))
        return features[..., :height, :width].float()
