"""StyleBankNet's losses. Pictures are (batch, 1, height, width), of 0 to 1."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

# relu1_2, relu2_2, relu3_3 and relu4_3, by their place in VGG-16.
_TAPS = (3, 8, 15, 22)
CONTENT_TAP = 1


class Vgg16(nn.Module):
    """ImageNet features, downloaded on first use."""

    mean: Tensor
    spread: Tensor

    def __init__(self) -> None:
        super().__init__()
        import timm

        whole = timm.create_model("vgg16.tv_in1k", pretrained=True)
        self.layers = nn.Sequential(
            *list(whole.get_submodule("features").children())[: _TAPS[-1] + 1]
        )
        self.register_buffer("mean", torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1))
        self.register_buffer("spread", torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1))
        self.requires_grad_(False)

    def forward(self, images: Tensor, taps: int = len(_TAPS)) -> list[Tensor]:
        features, found = (images - self.mean) / self.spread, []
        for index, layer in enumerate(self.layers[: _TAPS[taps - 1] + 1]):
            features = layer(features)
            if index in _TAPS:
                found.append(features)
        return found


def middle(maps: Tensor) -> Tensor:
    """Without the outer eighth on each side."""
    rows, columns = (side // 8 for side in maps.shape[2:])
    return maps[..., rows:-rows, columns:-columns]


def gram(features: Tensor) -> Tensor:
    """Products of channels, over the number of values in the map."""
    rows = features.flatten(2)
    return (rows @ rows.transpose(1, 2)).float() / rows[0].numel()


def style_loss(output: Sequence[Tensor], style: Sequence[Tensor]) -> Tensor:
    pairs = zip(map(gram, output), map(gram, style), strict=True)
    return torch.stack([functional.mse_loss(ours, theirs) for ours, theirs in pairs]).sum()


def squared_error(output: Tensor, wanted: Tensor) -> Tensor:
    """The reconstruction loss on pictures, and the content loss on their features."""
    return functional.mse_loss(output.float(), wanted.float())


def smoothness_loss(output: Tensor) -> Tensor:
    return output.diff(dim=2).square().mean() + output.diff(dim=3).square().mean()


def atki_loss(output: Tensor, style: Tensor, k: int) -> Tensor:
    """Compares each pair's k brightest values, rank by rank."""
    return squared_error(output.flatten(1).topk(k).values, style.flatten(1).topk(k).values)
