"""Defines the layers that the style networks share. Images have one channel of 0 to 1."""

from torch import Tensor, nn

MEDIAN_LEVEL = 0.3
"""The median level of a typical scaled ping, on which the networks centre their images."""


def normed(convolution: nn.Conv2d | nn.ConvTranspose2d) -> nn.Sequential:
    """Returns the convolution followed by instance normalisation and ReLU.

    It removes the convolution's bias, which the normalisation would cancel.
    """
    convolution.bias = None
    norm = nn.InstanceNorm2d(convolution.out_channels, affine=True)
    return nn.Sequential(convolution, norm, nn.ReLU(inplace=True))


def conv(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Conv2d:
    """Returns a convolution that is padded so that only its stride changes the image's size."""
    return nn.Conv2d(inputs, outputs, size, stride, size // 2)


def doubling(inputs: int, outputs: int, size: int = 3) -> nn.ConvTranspose2d:
    """Returns a transposed convolution that undoes a `conv` of stride 2 without a shift."""
    return nn.ConvTranspose2d(inputs, outputs, size, 2, size // 2, output_padding=1)


class Residual(nn.Sequential):
    """A sequence of layers whose output is added to its input."""

    def forward(self, input: Tensor) -> Tensor:
        return input + super().forward(input)


def instance_to_batch_norm(network: nn.Module) -> nn.Module:
    """Replaces instance normalisation with batch normalisation in place, and returns the network.

    The two are equal on a batch of one image, and the latter is faster with channels last.
    """
    for name, child in network.named_children():
        if isinstance(child, nn.InstanceNorm2d):
            norm = nn.BatchNorm2d(child.num_features, track_running_stats=False)
            norm.load_state_dict(child.state_dict())
            setattr(network, name, norm)
        else:
            instance_to_batch_norm(child)
    return network
