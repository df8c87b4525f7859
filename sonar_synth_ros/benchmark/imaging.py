"""Times CFAR beside the library filters that do the same work, and times drawing a fan."""

import math
from functools import partial

import cv2
import numpy as np
import scipy.ndimage

from ..settings.options import CFAR_KINDS
from ..sonar import Cfar, draw_fan
from ..sonar.cfar import threshold_factor
from . import samples
from .bench import Bench

# The training and guard cells on each side of the cell under test, and the rank that OS-CFAR takes
# among the training cells of both sides.
_SIDE, _GUARD, _RANK = 20, 5, 30
_FALSE_ALARM_RATE = 0.1
# The length of each job's turn, in seconds.
_TURN = 0.08


def plain_cfar(power: np.ndarray, kind: str) -> np.ndarray:
    """Returns the CFAR mask of (range bins, beams) of power, by the best simple use of a library.

    The mask leaves out the first and last rows, which lack a whole window.
    """
    factor, reach = threshold_factor(kind, 2 * _SIDE, _FALSE_ALARM_RATE, _RANK), _SIDE + _GUARD
    if kind == "os":
        window = np.abs(np.arange(-reach, reach + 1))[:, None] > _GUARD
        noise = scipy.ndimage.rank_filter(power, _RANK - 1, footprint=window)[reach:-reach]
    else:
        means = cv2.blur(power, (1, _SIDE), anchor=(0, 0))
        before, after = means[: -2 * reach], means[reach + _GUARD + 1 : 1 - _SIDE]
        noise = {"ca": np.add, "soca": np.minimum, "goca": np.maximum}[kind](before, after)
        factor /= 2 if kind == "ca" else 1
    return power[reach:-reach] > factor * noise


def run(bench: Bench) -> None:
    """Times each kind of CFAR, and drawing a fan, at each size."""
    for size in bench.sizes:
        image = next(samples.pings(size)).image
        power = image.astype(np.float32) ** 2
        for kind in CFAR_KINDS:
            name = "SciPy's rank filter" if kind == "os" else "OpenCV's box filter"
            ours, plain = partial(Cfar(kind).detect, power), partial(plain_cfar, power, kind)
            bench.compare(f"CFAR {kind}", size, ours, {name: plain}, turn=_TURN)
        draw = partial(draw_fan, image, samples.polar_geometry(size), math.isqrt(size.pixels))
        bench.compare("draw a fan", size, draw, {}, turn=_TURN)
