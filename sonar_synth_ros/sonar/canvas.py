"""Resamples a ping of any layout to the one Cartesian picture that a network takes."""

from functools import cached_property, lru_cache

import cv2
import numpy as np

from .geometry import Geometry, Points, pixel_centres
from .resample import Warp

# The anti-aliasing blur's standard deviation in canvas pixels, and its radius in those deviations.
_BLUR_SIGMA, _BLUR_RADIUS = 0.35, 1.6


class Canvas:
    """A Cartesian picture of fixed size that holds the whole ping, near edge at the bottom.

    `geometry` is the input's, and `shape` is the canvas's height and width in pixels.
    """

    def __init__(self, geometry: Geometry, shape: tuple[int, int]) -> None:
        self.geometry = geometry
        self.shape = shape
        x0, y0, x1, y1 = geometry.bounds
        self._centre = (x0 + x1) / 2, (y0 + y1) / 2
        self.unit = max((x1 - x0) / shape[1], (y1 - y0) / shape[0])
        """The side of a canvas pixel, in the units of the geometry's plane."""
        shrink = self.unit / np.array(geometry.pixel_size)
        self.sigma = _BLUR_SIGMA * np.sqrt(np.maximum(shrink**2 - 1, 0.01))
        """The standard deviations of the anti-aliasing blur along x and y, in input pixels."""
        self.blur_size = [2 * round(_BLUR_RADIUS * each) + 1 for each in self.sigma]
        """The width and height of that blur's kernel, in input pixels."""

    def to_input(self, cx: np.ndarray, cy: np.ndarray) -> Points:
        """Converts canvas coordinates to pixel coordinates in the input."""
        x = self._centre[0] + (cx - self.shape[1] / 2) * self.unit
        y = self._centre[1] - (cy - self.shape[0] / 2) * self.unit
        return self.geometry.from_plane(x, y)

    def from_input(self, px: np.ndarray, py: np.ndarray) -> Points:
        """Converts pixel coordinates in the input to canvas coordinates."""
        x, y = self.geometry.to_plane(px, py)
        cx = (x - self._centre[0]) / self.unit + self.shape[1] / 2
        cy = (self._centre[1] - y) / self.unit + self.shape[0] / 2
        return cx, cy

    @cached_property
    def metres_per_pixel(self) -> float | None:
        """The side of a canvas pixel in metres, or None if the range is not known."""
        # The two points lie well within the ping, which may fill only a band of the canvas.
        _, near_edge, _, far_edge = self.geometry.bounds
        depth = far_edge - near_edge
        x, y = np.full(2, self._centre[0]), near_edge + np.array([0.75, 0.5]) * depth
        (far, _), (near, _) = map(self.geometry.locate, *self.geometry.from_plane(x, y))
        return None if far is None or near is None else abs(far - near) / (0.25 * depth) * self.unit

    @cached_property
    def _warp(self) -> Warp:
        return Warp(self.geometry, *self.to_input(*pixel_centres(self.shape)))

    @property
    def valid(self) -> np.ndarray:
        """A boolean mask of the canvas pixels that show the ping."""
        return self._warp.valid

    def draw(self, image: np.ndarray) -> np.ndarray:
        """Resamples an input image to the canvas, blurring first so that speckle does not alias."""
        across, down = self.sigma
        return self._warp(cv2.GaussianBlur(image, self.blur_size, across, sigmaY=down))


@lru_cache(maxsize=8)
def canvas_for(geometry: Geometry, shape: tuple[int, int]) -> Canvas:
    """Returns a cached canvas, so that pings of one geometry share its resampling tables."""
    return Canvas(geometry, shape)
