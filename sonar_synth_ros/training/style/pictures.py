"""Prepares the unpaired polar pictures and masks that a style learns from, and crops them."""

from collections.abc import Iterable, Sequence
from functools import partial

import cv2
import numpy as np
import torch
from numpy.random import Generator

from ...errors import SonarError
from ...settings.options import GeometryOptions
from ...sim import Simulator
from ...sonar import Cfar, FanGeometry, Ping
from ..loop import Machine
from ..pings import training_pings
from ..real_pings import sample_pings
from .recipes import StyleRecipe

# This share is cut from each edge of an unrolled fan, whose outline may take in some surround.
_RIM = 0.03
# A CFAR hit counts as foreground only above this grey level.
_MIN_LEVEL = 90
# A picture with fewer range bins than this is a cut-out, which says nothing of a ping's size.
_MIN_PING_BINS = 128
# A crop's centre is sampled in proportion to this power of the density of CFAR hits.
_DENSITY_POWER = 6
Picture = np.ndarray
"""An 8-bit array (2, range bins, beams) that holds a scaled ping, and its mask of 0 and 255."""


def _foreground(polar: np.ndarray) -> np.ndarray:
    """Returns a mask of a polar picture's SOCA-CFAR hits, smoothed into solid patches.

    Raw hits have the grain of their speckle. That gives a refined picture away, and a refiner that
    cannot change its mask paints blotches to hide it.
    """
    smoothed = cv2.GaussianBlur(polar, (0, 0), 2)
    hits = Cfar("soca").detect(np.square(smoothed, dtype=np.float32))
    hits = hits & (smoothed > _MIN_LEVEL) * np.uint8(255)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))
    return cv2.dilate(cv2.medianBlur(hits, 5), disc)


def with_cfar(ping: Ping) -> Picture:
    """Returns a ping as a polar `Picture` with its CFAR mask. A drawn fan loses its rim."""
    polar = ping.scaled_polar()
    picture = np.stack([polar, _foreground(polar)])
    if isinstance(ping.geometry, FanGeometry):
        rows, columns = (int(side * _RIM) + 1 for side in polar.shape)
        return picture[:, rows:-rows, columns:-columns]
    return picture


def _typical_shape(pictures: Iterable[Picture]) -> tuple[int, int]:
    """Returns the median range bins and beams of those pictures that are whole pings."""
    shapes = [picture.shape[1:] for picture in pictures if picture.shape[1] >= _MIN_PING_BINS]
    bins, beams = np.median(shapes, axis=0) if shapes else (512, 256)
    return int(bins), int(beams)


class StyleData:
    """The pictures that styles are learnt from.

    `real` holds the real pictures of each style. `content` holds the pictures to be styled, which
    are simulated at about the real ones' size unless the recipe names others. `shapes` gives the
    content's typical range bins and beams, once for each style. Raises `SonarError` if the recipe
    has no style.
    """

    def __init__(self, recipe: StyleRecipe, machine: Machine) -> None:
        if not recipe.styles:
            raise SonarError("a style is learnt from real frames: give --frames")
        options = GeometryOptions(**recipe.geometry)
        read = partial(sample_pings, topic=recipe.topic, most=recipe.pings, keep=with_cfar)
        self.real = [read(inputs, options) for inputs in recipe.styles.values()]
        if recipe.content:
            self.content = read([recipe.content], GeometryOptions())
        else:
            shape = _typical_shape(each for pictures in self.real for each in pictures)
            simulator = Simulator(recipe.simulation.sized_like(shape))
            frames = training_pings(simulator, recipe.seed, recipe.pings, machine)
            self.content = [with_cfar(frame.ping) for frame in frames]
        self.shapes = (_typical_shape(self.content),) * len(self.real)


def _crop(picture: Picture, centre: Sequence[float], shape: tuple[int, int]) -> Picture:
    """Returns a crop as near `centre` (row, column) as fits.

    A small picture is mirrored outward.
    """
    short = np.maximum(np.subtract(shape, picture.shape[1:]), 0)
    if short.any():
        picture = np.pad(picture, [(0, 0), *((n // 2, n - n // 2) for n in short)], "symmetric")
    corner = np.subtract(centre, np.array(shape) // 2).astype(int)
    top, left = corner.clip(0, np.subtract(picture.shape[1:], shape))
    return picture[:, top : top + shape[0], left : left + shape[1]]


def centred_crops(
    pictures: Sequence[Picture], count: int, shape: tuple[int, int], rng: Generator
) -> list[Picture]:
    """Returns `count` crops, each centred on a dense patch of CFAR hits, most often an object."""
    crops = []
    for index in np.resize(rng.permutation(len(pictures)), count).tolist():
        picture = pictures[index]
        density = cv2.blur((picture[0] & picture[1]).astype(np.float32), (15, 15))[::4, ::4]
        weights = density.ravel().astype(float) ** _DENSITY_POWER + 1e-9
        cell = np.unravel_index(rng.choice(weights.size, p=weights / weights.sum()), density.shape)
        crops.append(_crop(picture, (4 * cell[0], 4 * cell[1]), shape))
    return crops


def random_crops(
    pictures: Sequence[Picture], count: int, shape: tuple[int, int], rng: Generator
) -> np.ndarray:
    """Returns random crops of `shape`, as an array (count, 2, height, width).

    Half of them are mirrored across the beams. None is rotated, since shadows fall away from the
    sonar.
    """
    crops = []
    for index in rng.integers(len(pictures), size=count).tolist():
        picture = pictures[index]
        crop = _crop(picture, rng.uniform(0, picture.shape[1:]).tolist(), shape)
        crops.append(crop[..., ::-1] if rng.random() < 0.5 else crop)
    return np.stack(crops)


def unpacked(crops: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Splits 8-bit crops into pictures and masks, each (count, 1, height, width) from 0 to 1."""
    return crops[:, 0, None] / 255, crops[:, 1, None] / 255
