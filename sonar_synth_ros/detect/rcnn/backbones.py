"""Defines the presets' backbones. Each maps one-channel images to a list of feature maps."""

from collections import OrderedDict

from torch import Tensor, nn
from torch.nn import functional
from torchvision.ops import Conv2dNormActivation, FeaturePyramidNetwork


class Backbone(nn.Module):
    """A network from images (batch, 1, height, width) to a list of feature maps.

    The maps all have `channels` channels, and there is one for each of `strides`.
    """

    channels: int
    strides: tuple[int, ...]


def _starting_at_zero(inputs: int, outputs: int, size: int) -> Conv2dNormActivation:
    """Returns a layer whose output is 0 until it has learnt, to be added to another's."""
    layer = Conv2dNormActivation(inputs, outputs, size, activation_layer=None)
    nn.init.zeros_(layer[1].weight)
    return layer


class Residual(nn.Module):
    """A residual block of one 3 by 3 convolution, which starts by adding 0."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv = _starting_at_zero(channels, channels, 3)

    def forward(self, features: Tensor) -> Tensor:
        return functional.relu(features + self.conv(features))


def stage(inputs: int, outputs: int, depth: int) -> nn.Sequential:
    """Returns a convolution that halves the size, followed by `depth` residual blocks."""
    blocks = (Residual(outputs) for _ in range(depth))
    return nn.Sequential(Conv2dNormActivation(inputs, outputs, stride=2), *blocks)


class Slim(Backbone):
    """A small backbone that gives one map of stride 8.

    It adds context from strides 16 to 64, where shadows, ghosts and stripes show.
    """

    channels, strides = 48, (8,)

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(stage(1, 16, 0), stage(16, 32, 0), stage(32, 48, 1))
        self.middle = stage(48, 96, 2)
        self.coarse = stage(96, 128, 2)
        self.context = nn.Sequential(stage(128, 128, 1), _starting_at_zero(128, 128, 1))
        self.coarse_to_middle = Conv2dNormActivation(128, 96, 1)
        self.middle_to_fine = Conv2dNormActivation(96, 48, 3)
        self.blend = Conv2dNormActivation(48, 48)

    def forward(self, images: Tensor) -> list[Tensor]:
        fine = self.fine(images)
        middle = self.middle(fine)
        coarse = self.coarse(middle)
        context = functional.interpolate(self.context(coarse), coarse.shape[2:])
        context = self.coarse_to_middle(coarse + context)
        context = self.middle_to_fine(middle + functional.interpolate(context, scale_factor=2.0))
        return [self.blend(fine + functional.interpolate(context, scale_factor=2.0))]


class ThreeConvolutions(Backbone):
    """The three-layer backbone of section III-A of "Deep Learning from Shallow Dives"."""

    channels, strides = 32, (8,)

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        for inputs, outputs, size in ((1, 32, 5), (32, 64, 3), (64, 32, 3)):
            convolution = nn.Conv2d(inputs, outputs, size, padding=size // 2)
            self.layers.extend([convolution, nn.ReLU(), nn.MaxPool2d(3, 2, 1)])

    def forward(self, images: Tensor) -> list[Tensor]:
        return [self.layers(images)]


class ResNetPyramid(Backbone):
    """A ResNet of timm's `name` with a feature pyramid. `imagenet` loads pretrained weights."""

    channels, strides = 128, (8, 16, 32)

    def __init__(self, name: str, imagenet: bool) -> None:
        super().__init__()
        import timm

        self.body = timm.create_model(
            f"{name}.tv_in1k", imagenet, features_only=True, in_chans=1, out_indices=(2, 3, 4)
        )
        widths = self.body.feature_info.channels()  # type: ignore[union-attr, operator]
        self.pyramid = FeaturePyramidNetwork(widths, self.channels)

    def forward(self, images: Tensor) -> list[Tensor]:
        levels = OrderedDict((str(index), each) for index, each in enumerate(self.body(images)))
        return list(self.pyramid(levels).values())
