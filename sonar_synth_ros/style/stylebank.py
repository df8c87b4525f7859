"""StyleBankNet, as in figure 2 of "Deep Learning from Shallow Dives"."""

from itertools import pairwise

from torch import Tensor, nn

from .layers import conv, doubling, normed

# The picture's channels, then each encoder layer's.
_WIDTHS = {"paper": (3, 32, 64, 128, 256), "light": (1, 16, 16, 16, 32)}


class _Spread(nn.Module):
    """Grey to the network's channels, centred."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self._channels = channels

    def forward(self, images: Tensor) -> Tensor:
        return (images - 0.3).repeat(1, self._channels, 1, 1)


class _Grey(nn.Module):
    def forward(self, images: Tensor) -> Tensor:
        return images.mean(1, keepdim=True) * 0.1 + 0.3


class StyleBankNet(nn.Module):
    """The figure's transposed convolutions of stride 1 are plain ones: only the kernel turns."""

    def __init__(self, preset: str, styles: int) -> None:
        super().__init__()
        picture, *widths = _WIDTHS[preset]
        self.encoder = nn.Sequential(
            _Spread(picture),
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
            _Grey(),
        )

    def forward(self, images: Tensor, style: int | None) -> Tensor:
        """No style is the auto-encoder branch."""
        features = self.encoder(images)
        return self.decoder(features if style is None else self.styles[style](features))
