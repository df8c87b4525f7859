"""Defines `Ping`, one sonar image with its geometry, and the limits of its size."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..errors import SonarError
from .axes import X_FORWARD, Axes
from .depth import base_image
from .geometry import Geometry, PlainGeometry
from .intensity import scale_intensity
from .resample import to_polar

# The limits of a frame's size in pixels, which bound the memory that one frame can take.
MIN_SIDE, MAX_SIDE = 8, 16_384
MAX_PIXELS = 2**25


def check_size(height: int, width: int) -> None:
    """Raises `SonarError` if a frame of this size in pixels is too small or too large."""
    if min(height, width) < MIN_SIDE:
        raise SonarError(f"a {width}x{height} frame is too small: sides start at {MIN_SIDE} pixels")
    if max(height, width) > MAX_SIDE or height * width > MAX_PIXELS:
        raise SonarError(
            f"a {width}x{height} frame is too large: the limits are {MAX_SIDE} pixels a side "
            f"and {MAX_PIXELS} in all"
        )


@dataclass(frozen=True, eq=False)
class Ping:
    """One sonar image: a 2-D array of samples, laid out as they arrived.

    `geometry` maps its pixels to the sonar's plane, and `axes` places that plane in the message's
    frame.
    """

    image: np.ndarray
    geometry: Geometry
    axes: Axes = X_FORWARD

    @cached_property
    def scaled(self) -> np.ndarray:
        """The image stretched to 8 bits, so that pings of any type and gain look alike."""
        return scale_intensity(self.image, self.geometry)

    @property
    def is_blank(self) -> bool:
        """Whether every sample has the same value, as when the sonar does not transmit."""
        # A sparse sample settles nearly every ping, so it is tried first.
        views = self.image[::16, ::16], self.image
        return not any(np.fmin.reduce(each, None) < np.fmax.reduce(each, None) for each in views)

    def scaled_polar(self) -> np.ndarray:
        """Returns the scaled image as range bins by beams, with the nearest bin in row 0."""
        return to_polar(self.scaled, self.geometry)


def base_ping(depth: np.ndarray, rng: np.random.Generator) -> Ping:
    """Returns a depth frame's grey base image as a ping.

    The bottom edge is the near one, as for a camera that looks ahead and down.
    """
    grey = cv2.cvtColor(base_image(depth, rng), cv2.COLOR_BGR2GRAY)
    return Ping(grey, PlainGeometry((grey.shape[0], grey.shape[1]), "bottom"))
