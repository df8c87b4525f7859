"""Echo strength from colour. In a rainbow palette, brightness does not rise with it."""

import math
from functools import cache

import cv2
import numpy as np

_RAINBOWS = (cv2.COLORMAP_JET, cv2.COLORMAP_TURBO)
_CELL_BITS = 6
_SAMPLES = 1000
_GREY, _MIN_CHROMA = 8, 38
_NEAR, _MIN_SHARE = 45, 0.75


def _cells(pixels: np.ndarray) -> np.ndarray:
    blue, green, red = np.moveaxis((pixels >> 8 - _CELL_BITS).astype(np.int32), -1, 0)
    return blue << 2 * _CELL_BITS | green << _CELL_BITS | red


@cache
def _palette(palette: int) -> np.ndarray:
    """Between black and white, which a surround and its lettering have."""
    colours = cv2.applyColorMap(np.arange(256, dtype=np.uint8), palette).reshape(256, 3)
    colours[0], colours[255] = 0, 255
    return colours.astype(np.float32)


def _nearest(colours: np.ndarray, palette: int) -> tuple[np.ndarray, np.ndarray]:
    """Each colour's level, and its distance from that level's colour."""
    distances, levels = cv2.batchDistance(
        colours.astype(np.float32), _palette(palette), cv2.CV_32F, normType=cv2.NORM_L2, K=1
    )
    return levels[:, 0], distances[:, 0]


@cache
def _levels(palette: int) -> np.ndarray:
    side = 1 << _CELL_BITS
    centres = (np.indices((side,) * 3).reshape(3, -1).T + 0.5) * 256 / side
    return _nearest(centres, palette)[0].astype(np.uint8)


def rainbow_levels(pixels: np.ndarray) -> np.ndarray | None:
    """An 8-bit BGR picture's levels, or None if its palette is no rainbow."""
    step = max(1, math.isqrt(pixels.shape[0] * pixels.shape[1] // _SAMPLES))
    sample = pixels[::step, ::step].reshape(-1, 3)
    if cv2.absdiff(sample[:, 0], sample[:, 2]).max() <= _GREY:
        return None
    chroma = np.ptp(sample, axis=1)
    coloured = sample[chroma > _MIN_CHROMA]
    # A rainbow is vivid throughout. A heat palette shares its reds and yellows, but has no blue.
    is_vivid = len(coloured) > max(0.1 * len(sample), _MIN_SHARE * (chroma > _GREY).sum())
    if not is_vivid or not (coloured.argmax(axis=1) == 0).any():
        return None
    distances = {palette: _nearest(coloured, palette)[1] for palette in _RAINBOWS}
    best = min(distances, key=lambda palette: distances[palette].mean())
    return _levels(best)[_cells(pixels)] if (distances[best] < _NEAR).mean() > _MIN_SHARE else None


def to_grey(pixels: np.ndarray, order: str = "bgr") -> np.ndarray:
    """The level in a rainbow palette, or else luminance. Alpha is dropped."""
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
