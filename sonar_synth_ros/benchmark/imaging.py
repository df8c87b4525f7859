"""CFAR and fan drawing, beside the methods of sonar-SLAM."""

from __future__ import annotations

import math
from functools import partial

import cv2
import numba
import numpy as np

from ..options import CFAR_KINDS
from ..sonar import Cfar, draw_fan
from ..sonar.cfar import threshold_factor
from ..sonar.geometry import pixel_centres
from . import samples
from .bench import Bench, Job
from .table import Size

_SIDE, _GUARD, _RANK = 20, 5, 30
_TURN = 0.08


@numba.njit(inline="always")
def _loop(beams: np.ndarray, kind: int, factor: float, side: int, guard: int) -> np.ndarray:
    mask, cells = np.zeros(beams.shape, np.uint8), np.empty(2 * side, np.float32)
    for beam in range(beams.shape[0]):
        for cell in range(side + guard, beams.shape[1] - side - guard):
            if kind == 3:
                cells[:side] = beams[beam, cell - guard - side : cell - guard]
                cells[side:] = beams[beam, cell + guard + 1 : cell + guard + side + 1]
                noise = side * np.partition(cells, _RANK - 1)[_RANK - 1]
            else:
                before = after = np.float32(0)
                for step in range(guard + 1, guard + side + 1):
                    before += beams[beam, cell - step]
                    after += beams[beam, cell + step]
                least, most = min(before, after), max(before, after)
                noise = (before + after) / 2 if kind == 0 else least if kind == 1 else most
            mask[beam, cell] = beams[beam, cell] > factor * noise / side
    return mask


@numba.njit
def _fixed_loop(beams: np.ndarray, kind: int, factor: float, *_: int) -> np.ndarray:
    return _loop(beams, kind, factor, _SIDE, _GUARD)


def window_loop(power: np.ndarray, kind: str, *, fixed: bool = False) -> Job:
    """CFAR that takes every window afresh, given memory in the order that suits it.

    sonar-SLAM's takes its window's size as an argument. With `fixed`, it is compiled in.
    """
    beams, factor = np.ascontiguousarray(power.T), threshold_factor(kind, 2 * _SIDE, 0.1, _RANK)
    loop = _fixed_loop if fixed else _loop
    return lambda: loop(beams, CFAR_KINDS.index(kind), factor, _SIDE, _GUARD).T


def _fan(bench: Bench, size: Size) -> None:
    image, geometry = next(samples.pings(size)).image, samples.polar_geometry(size)
    ours = partial(draw_fan, image, geometry, math.isqrt(size.pixels))
    fan = ours()[1]
    scale = geometry.sector[1] / fan.outer
    x, y = fan.to_plane(*pixel_centres(fan.shape))
    maps = [(each - 0.5).astype(np.float32) for each in geometry.from_plane(x * scale, y * scale)]
    plain = {"cv2.remap, with kept maps": lambda: cv2.remap(image, *maps, cv2.INTER_LINEAR)}  # type: ignore[call-overload]
    bench.compare("draw a fan", size, ours, plain, turn=_TURN)


def run(bench: Bench) -> None:
    for size in bench.sizes:
        power = next(samples.pings(size)).image.astype(np.float32) ** 2
        for kind in CFAR_KINDS:
            loop = {"a compiled per-window loop": window_loop(power, kind)}
            floor = None if kind == "os" else window_loop(power, kind, fixed=True)
            ours = partial(Cfar(kind).detect, power)
            bench.compare(f"CFAR {kind}", size, ours, loop, floor=floor, turn=_TURN)
        _fan(bench, size)
