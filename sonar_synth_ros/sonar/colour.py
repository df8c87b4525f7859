"""Recovers echo strength from colour, also in rainbow palettes, whose brightness is no guide."""

import math
from functools import cache

import cv2
import numpy as np

_RAINBOWS = (cv2.COLORMAP_JET, cv2.COLORMAP_TURBO)
# The bits of each channel that index the table from colour to level.
_CELL_BITS = 6
# About this many pixels are sampled to recognise a palette.
_SAMPLES = 1000
# Chroma is the spread of a pixel's channels. A pixel is grey up to the first value, and vivid
# above the second.
_MAX_GREY_CHROMA, _MIN_CHROMA = 8, 38
# A colour within this Euclidean distance of a palette, in 8-bit counts, belongs to it.
_MAX_DISTANCE = 45
# This share of the pixels that are not grey must be vivid, and of those, must be in the palette.
_MIN_SHARE = 0.75
# This share of all pixels must be vivid.
_MIN_VIVID = 0.1


def _cells(pixels: np.ndarray) -> np.ndarray:
    """Returns each BGR pixel's index into the table that `_level_table` makes."""
    blue, green, red = np.moveaxis((pixels >> 8 - _CELL_BITS).astype(np.int32), -1, 0)
    return blue << 2 * _CELL_BITS | green << _CELL_BITS | red


@cache
def _palette(palette: int) -> np.ndarray:
    """Returns a palette's 256 colours, with black and white at its ends for surround and text."""
    colours = cv2.applyColorMap(np.arange(256, dtype=np.uint8), palette).reshape(256, 3)
    colours[0], colours[255] = 0, 255
    return colours.astype(np.float32)


def _nearest(colours: np.ndarray, palette: int) -> tuple[np.ndarray, np.ndarray]:
    """Returns each colour's nearest level in a palette, and its distance from that level."""
    distances, levels = cv2.batchDistance(
        colours.astype(np.float32), _palette(palette), cv2.CV_32F, normType=cv2.NORM_L2, K=1
    )
    return levels[:, 0], distances[:, 0]


@cache
def _level_table(palette: int) -> np.ndarray:
    """Returns the palette's level for every cell of the quantised colour cube."""
    side = 1 << _CELL_BITS
    centres = (np.indices((side,) * 3).reshape(3, -1).T + 0.5) * 256 / side
    return _nearest(centres, palette)[0].astype(np.uint8)


def rainbow_levels(pixels: np.ndarray) -> np.ndarray | None:
    """Returns an 8-bit BGR picture's levels (0 to 255) if it is in jet or turbo, or else None."""
    step = max(1, math.isqrt(pixels.shape[0] * pixels.shape[1] // _SAMPLES))
    sample = pixels[::step, ::step].reshape(-1, 3)
    if cv2.absdiff(sample[:, 0], sample[:, 2]).max() <= _MAX_GREY_CHROMA:
        return None
    chroma = np.ptp(sample, axis=1)
    coloured = sample[chroma > _MIN_CHROMA]
    # A rainbow is vivid throughout. A heat palette shares its reds and yellows, but has no blue.
    enough = max(_MIN_VIVID * len(sample), _MIN_SHARE * (chroma > _MAX_GREY_CHROMA).sum())
    if len(coloured) <= enough or not (coloured.argmax(axis=1) == 0).any():
        return None
    distances = {palette: _nearest(coloured, palette)[1] for palette in _RAINBOWS}
    best = min(distances, key=lambda palette: distances[palette].mean())
    is_match = (distances[best] < _MAX_DISTANCE).mean() > _MIN_SHARE
    return _level_table(best)[_cells(pixels)] if is_match else None


def to_grey(pixels: np.ndarray, order: str = "bgr") -> np.ndarray:
    """Returns a picture as one channel: its level in a rainbow palette, or else its luminance.

    `order` is the order of the channels, "bgr" or "rgb". Alpha is dropped.
    """
    if pixels.ndim == 2:
        return pixels
    if pixels.shape[2] < 3:
        return np.ascontiguousarray(pixels[..., 0])
    if pixels.dtype == np.uint8:
        levels = rainbow_levels(pixels[..., 2::-1] if order == "rgb" else pixels[..., :3])
        if levels is not None:
            return levels
    if pixels.dtype not in (np.uint8, np.uint16):
        pixels = pixels.astype(np.float32)
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY if order == "rgb" else cv2.COLOR_BGR2GRAY)
