"""Layers that the style networks share. Pictures are one channel of 0 to 1."""

from torch import Tensor, nn


def normed(convolution: nn.Conv2d | nn.ConvTranspose2d) -> nn.Sequential:
    """Followed by instance normalisation, which makes a bias pointless, and ReLU."""
    convolution.bias = None
    norm = nn.InstanceNorm2d(convolution.out_channels, affine=True)
    return nn.Sequential(convolution, norm, nn.ReLU(inplace=True))


def conv(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, size, stride, size // 2)


def doubling(inputs: int, outputs: int, size: int = 3) -> nn.ConvTranspose2d:
    """Undoes a `conv` of stride 2 without a shift."""
    return nn.ConvTranspose2d(inputs, outputs, size, 2, size // 2, output_padding=1)


class Residual(nn.Sequential):
    def forward(self, input: Tensor) -> Tensor:
        return input + super().forward(input)


def for_one_picture(network: nn.Module) -> nn.Module:
    """Swaps instance for batch normalisation, its equal on one picture and faster channels-last."""
    for name, child in network.named_children():
        if isinstance(child, nn.InstanceNorm2d):
            norm = nn.BatchNorm2d(child.num_features, track_running_stats=False)
            norm.load_state_dict(child.state_dict())
            setattr(network, name, norm)
        else:
            for_one_picture(child)
    return network
