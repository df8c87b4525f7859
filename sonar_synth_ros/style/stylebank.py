"""Defines StyleBankNet, as in figure 2 of "Deep Learning from Shallow Dives"."""

from itertools import pairwise

from torch import Tensor, nn

from .layers import MEDIAN_LEVEL, conv, doubling, normed

# By preset, the channels of the input image and then of each encoder layer.
_WIDTHS = {"paper": (3, 32, 64, 128, 256), "light": (1, 16, 16, 16, 32)}


class _FromGrey(nn.Module):
    """Centres a grey image, and repeats it in each of the network's input channels."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self._channels = channels

    def forward(self, images: Tensor) -> Tensor:
        return (images - MEDIAN_LEVEL).repeat(1, self._channels, 1, 1)


class _ToGrey(nn.Module):
    """Averages the decoder's channels into a grey image round the median level."""

    def forward(self, images: Tensor) -> Tensor:
        return images.mean(1, keepdim=True) * 0.1 + MEDIAN_LEVEL


class StyleBankNet(nn.Module):
    """An encoder and a decoder that all styles share, with a bank of filters for each style.

    The figure's transposed convolutions of stride 1 are plain ones here, which differ only by a
    flipped kernel.
    """

    def __init__(self, preset: str, styles: int) -> None:
        super().__init__()
        picture, *widths = _WIDTHS[preset]
        self.encoder = nn.Sequential(
            _FromGrey(picture),
            normed(conv(picture, widths[0], 9, 2)),
            *(normed(conv(narrow, wide)) for narrow, wide in pairwise(widths)),
        )
        self.styles = nn.ModuleList(
            nn.Sequential(*(normed(conv(widths[-1], widths[-1])) for _ in range(2)))
            for _ in range(styles)
        )
        self.decoder = nn.Sequential(
            *(normed(conv(wide, narrow)) for wide, narrow in pairwise(reversed(widths))),
            doubling(widths[0], picture, 9),
            _ToGrey(),
        )

    def forward(self, images: Tensor, style: int | None) -> Tensor:
        """Returns the images in the style of this index. None runs the auto-encoder branch."""
        features = self.encoder(images)
        return self.decoder(features if style is None else self.styles[style](features))
