"""Unpaired polar pictures with their masks, and random crops of them."""

from collections.abc import Iterable, Iterator, Sequence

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
from ..real_pings import spread_pings
from .recipes import StyleRecipe

# Of an unrolled fan, where its outline may take in some of the surround.
_RIM = 0.03
_MIN_LEVEL = 90
# Fewer range bins than this are a cut-out, which says nothing about the size of a ping.
_MIN_PING_BINS = 128
Picture = np.ndarray
"""(2, range bins, beams), 8-bit: the scaled ping, and a mask of 0 and 255."""


def _foreground(polar: np.ndarray) -> np.ndarray:
    """SOCA-CFAR hits, as solid patches.

    Raw hits have the grain of their speckle. That gives a refined picture away, and a refiner that
    cannot change its mask paints blotches to hide it.
    """
    calm = cv2.GaussianBlur(polar, (0, 0), 2)
    hits = Cfar("soca").detect(np.square(calm, dtype=np.float32)) & (calm > _MIN_LEVEL) * np.uint8(
        255
    )
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))
    return cv2.dilate(cv2.medianBlur(hits, 5), disc)


def with_cfar(ping: Ping) -> Picture:
    polar = ping.scaled_polar()
    picture = np.stack([polar, _foreground(polar)])
    if isinstance(ping.geometry, FanGeometry):
        rows, columns = (int(side * _RIM) + 1 for side in polar.shape)
        return picture[:, rows:-rows, columns:-columns]
    return picture


def read_pictures(
    sources: Sequence[str], recipe: StyleRecipe, options: GeometryOptions
) -> list[Picture]:
    return spread_pings(sources, options, recipe.topic, recipe.pings, with_cfar)


def typical_shape(pictures: Iterable[Picture]) -> tuple[int, int]:
    shapes = [picture.shape[1:] for picture in pictures if picture.shape[1] >= _MIN_PING_BINS]
    bins, beams = np.median(shapes, axis=0) if shapes else (512, 256)
    return int(bins), int(beams)


class StyleData:
    """Real frames for each style, and simulated ones of about their size."""

    def __init__(self, recipe: StyleRecipe, machine: Machine) -> None:
        if not recipe.styles:
            raise SonarError("a style is learnt from real frames: give --frames")
        options = GeometryOptions(**recipe.geometry)
        self.real = [read_pictures(inputs, recipe, options) for inputs in recipe.styles.values()]
        if recipe.content:
            self.content = read_pictures([recipe.content], recipe, GeometryOptions())
        else:
            shape = typical_shape(each for pictures in self.real for each in pictures)
            simulator = Simulator(recipe.simulation.sized_like(shape))
            frames = training_pings(simulator, recipe.seed, recipe.pings, machine)
            self.content = [with_cfar(frame.ping) for frame in frames]
        self.shapes = (typical_shape(self.content),) * len(self.real)


def _crop(picture: Picture, centre: Sequence[float], shape: tuple[int, int]) -> Picture:
    """As near the centre as fits. A small picture is mirrored outward."""
    short = np.maximum(np.subtract(shape, picture.shape[1:]), 0)
    if short.any():
        picture = np.pad(picture, [(0, 0), *((n // 2, n - n // 2) for n in short)], "symmetric")
    corner = np.subtract(centre, np.array(shape) // 2).astype(int)
    top, left = corner.clip(0, np.subtract(picture.shape[1:], shape))
    return picture[:, top : top + shape[0], left : left + shape[1]]


def centred_crops(
    pictures: Sequence[Picture], count: int, shape: tuple[int, int], rng: Generator
) -> list[Picture]:
    """Each on a dense patch of CFAR hits, which is most often an object."""
    crops = []
    for index in np.resize(rng.permutation(len(pictures)), count).tolist():
        picture = pictures[index]
        density = cv2.blur((picture[0] & picture[1]).astype(np.float32), (15, 15))[::4, ::4]
        odds = density.ravel().astype(float) ** 6 + 1e-9
        cell = np.unravel_index(rng.choice(odds.size, p=odds / odds.sum()), density.shape)
        crops.append(_crop(picture, (4 * cell[0], 4 * cell[1]), shape))
    return crops


def random_crops(
    pictures: Sequence[Picture], count: int, shape: tuple[int, int], rng: Generator
) -> np.ndarray:
    """(count, 2, height, width). Half are mirrored; none is turned, since shadows fall outward."""

    def crops() -> Iterator[Picture]:
        for index in rng.integers(len(pictures), size=count).tolist():
            picture = pictures[index]
            crop = _crop(picture, rng.uniform(0, picture.shape[1:]).tolist(), shape)
            yield crop[..., ::-1] if rng.random() < 0.5 else crop

    return np.stack(list(crops()))


def unpacked(crops: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Pictures and masks, of 0 to 1."""
    images, masks = (crops[:, index, None] / 255 for index in (0, 1))
    return images, masks
