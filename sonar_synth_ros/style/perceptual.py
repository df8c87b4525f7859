"""Computes StyleBankNet's losses. Images are (batch, 1, height, width), of 0 to 1."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

# The indices of relu1_2, relu2_2, relu3_3 and relu4_3 among VGG-16's layers.
_TAPS = (3, 8, 15, 22)
CONTENT_TAP = 1
"""The index of the feature map of `Vgg16` that the content loss compares, which is relu2_2."""


class Vgg16(nn.Module):
    """VGG-16's frozen feature layers, whose ImageNet weights are downloaded on first use."""

    mean: Tensor
    spread: Tensor

    def __init__(self) -> None:
        super().__init__()
        import timm

        features = timm.create_model("vgg16.tv_in1k", pretrained=True).get_submodule("features")
        self.layers = nn.Sequential(*list(features.children())[: _TAPS[-1] + 1])
        self.register_buffer("mean", torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1))
        self.register_buffer("spread", torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1))
        self.requires_grad_(False)

    def forward(self, images: Tensor, taps: int = len(_TAPS)) -> list[Tensor]:
        """Returns the first `taps` of the feature maps relu1_2, relu2_2, relu3_3 and relu4_3."""
        features, maps = (images - self.mean) / self.spread, []
        for index, layer in enumerate(self.layers[: _TAPS[taps - 1] + 1]):
            features = layer(features)
            if index in _TAPS:
                maps.append(features)
        return maps


def middle(maps: Tensor) -> Tensor:
    """Returns the maps without the outer eighth on each side."""
    rows, columns = (side // 8 for side in maps.shape[2:])
    return maps[..., rows:-rows, columns:-columns]


def gram(features: Tensor) -> Tensor:
    """Returns the Gram matrices (batch, channels, channels), over a map's number of values."""
    rows = features.flatten(2)
    return (rows @ rows.transpose(1, 2)).float() / rows[0].numel()


def style_loss(output: Sequence[Tensor], style: Sequence[Tensor]) -> Tensor:
    """Returns the mean squared error of the feature maps' Gram matrices, summed over the layers."""
    pairs = zip(map(gram, output), map(gram, style), strict=True)
    return torch.stack([functional.mse_loss(ours, theirs) for ours, theirs in pairs]).sum()


def squared_error(output: Tensor, wanted: Tensor) -> Tensor:
    """Returns the mean squared error: the reconstruction loss on images, or the content loss."""
    return functional.mse_loss(output.float(), wanted.float())


def smoothness_loss(output: Tensor) -> Tensor:
    """Returns the mean squared difference between neighbouring pixels, summed over both axes."""
    return output.diff(dim=2).square().mean() + output.diff(dim=3).square().mean()


def atki_loss(output: Tensor, style: Tensor, k: int) -> Tensor:
    """Returns the average top-k intensity (ATKI) loss.

    It compares the `k` brightest values of each pair of images, rank by rank.
    """
    return squared_error(output.flatten(1).topk(k).values, style.flatten(1).topk(k).values)
