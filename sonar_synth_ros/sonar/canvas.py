"""The one geometry that every layout is brought to for a network."""

from functools import cached_property, lru_cache

import cv2
import numpy as np

from .geometry import Geometry, Points, pixel_centres
from .resample import Warp


class Canvas:
    """A Cartesian picture of fixed size that holds the whole ping, near edge at the bottom."""

    def __init__(self, geometry: Geometry, shape: tuple[int, int]) -> None:
        self.geometry = geometry
        self.shape = shape
        x0, y0, x1, y1 = geometry.bounds
        self._centre = (x0 + x1) / 2, (y0 + y1) / 2
        self.unit = max((x1 - x0) / shape[1], (y1 - y0) / shape[0])
        """A pixel's side, in the plane."""
        shrink = self.unit / np.array(geometry.pixel_size)
        self.sigma = 0.35 * np.sqrt(np.maximum(shrink**2 - 1, 0.01))
        self.blur_size = [2 * round(1.6 * each) + 1 for each in self.sigma]

    def to_input(self, cx: np.ndarray, cy: np.ndarray) -> Points:
        x = self._centre[0] + (cx - self.shape[1] / 2) * self.unit
        y = self._centre[1] - (cy - self.shape[0] / 2) * self.unit
        return self.geometry.from_plane(x, y)

    def from_input(self, px: np.ndarray, py: np.ndarray) -> Points:
        x, y = self.geometry.to_plane(px, py)
        return (
            (x - self._centre[0]) / self.unit + self.shape[1] / 2,
            (self._centre[1] - y) / self.unit + self.shape[0] / 2,
        )

    @cached_property
    def metres_per_pixel(self) -> float | None:
        """None where the range is not known."""
        # Two points well within the ping, which may fill only a band of the canvas.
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
        """Where the canvas shows the ping."""
        return self._warp.valid

    def draw(self, image: np.ndarray) -> np.ndarray:
        """Resample, averaging first so that speckle does not alias."""
        across, down = self.sigma
        return self._warp(cv2.GaussianBlur(image, self.blur_size, across, sigmaY=down))


@lru_cache(maxsize=8)
def canvas_for(geometry: Geometry, shape: tuple[int, int]) -> Canvas:
    """A canvas whose tables are kept for the next ping of the same geometry."""
    return Canvas(geometry, shape)
