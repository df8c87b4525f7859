"""Defines the refiners and discriminators of SimGAN and the CycleGANs."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from .layers import MEDIAN_LEVEL, Residual, conv, doubling, normed


class ResNetRefiner(nn.Module):
    """CycleGAN's generator with nine residual blocks."""

    def __init__(self) -> None:
        super().__init__()
        blocks = (Residual(normed(conv(256, 256)), normed(conv(256, 256))[:2]) for _ in range(9))
        self.layers = nn.Sequential(
            normed(conv(1, 64, 7)),
            *(normed(conv(width, 2 * width, 3, 2)) for width in (64, 128)),
            *blocks,
            *(normed(doubling(2 * width, width)) for width in (128, 64)),
            conv(64, 1, 7),
            nn.Tanh(),
        )

    def forward(self, images: Tensor) -> Tensor:
        """Returns the refined images (batch, 1, height, width), of 0 to 1."""
        return (self.layers(2 * images - 1) + 1) / 2


class LightRefiner(nn.Module):
    """A small refiner that learns what to add to its input.

    It has no normalisation, so a crop is styled as a whole ping is, and an empty ping stays empty.
    """

    def __init__(self) -> None:
        super().__init__()
        blocks = (Residual(conv(48, 48), nn.ReLU(), conv(48, 48)) for _ in range(3))
        coarse = Residual(conv(32, 48, 3, 2), nn.ReLU(), *blocks, conv(48, 32), _upsampling())
        middle = Residual(conv(16, 32, 3, 2), nn.ReLU(), coarse, conv(32, 16), _upsampling())
        self.layers = nn.Sequential(
            conv(1, 16, 5), nn.ReLU(), middle, conv(16, 16), nn.ReLU(), conv(16, 1)
        )

    def forward(self, images: Tensor) -> Tensor:
        """Returns the refined images (batch, 1, height, width), which are not clipped."""
        return images + self.layers(4 * (images - MEDIAN_LEVEL)) / 2


def _upsampling() -> nn.Module:
    return nn.Upsample(scale_factor=2.0)


def build_refiner(preset: str) -> nn.Module:
    """Returns an untrained refiner: the ResNet for the preset `paper`, or else the light one."""
    return ResNetRefiner() if preset == "paper" else LightRefiner()


class PatchGan(nn.Module):
    """The PatchGAN discriminator, with three layers of stride 2.

    It gives one logit for each patch of 70 by 70 pixels.
    """

    def __init__(self, preset: str, channels: int = 1) -> None:
        super().__init__()
        widths = [(64 if preset == "paper" else 32) * factor for factor in (1, 2, 4, 8)]
        self.layers = nn.Sequential(nn.Conv2d(channels, widths[0], 4, 2, 1), nn.LeakyReLU(0.2))
        for (inputs, outputs), stride in zip(pairwise(widths), (2, 2, 1), strict=True):
            convolution = nn.Conv2d(inputs, outputs, 4, stride, 1, bias=False)
            self.layers.extend([convolution, nn.InstanceNorm2d(outputs), nn.LeakyReLU(0.2)])
        self.layers.append(nn.Conv2d(widths[-1], 1, 4, 1, 1))

    def forward(self, *images: Tensor) -> Tensor:
        """Returns the map of logits. Several images are joined as channels."""
        return self.layers(2 * torch.cat(images, 1) - 1).float()
