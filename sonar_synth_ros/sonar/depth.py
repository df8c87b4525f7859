"""Depth-camera frames as base images for style transfer, and as true pings.

A frame holds distance along the optical axis: metres as floats, or millimetres as integers.
+inf is beyond the far plane and -inf before the near one; NaN and 0 are unknown.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from ..errors import SonarError
from .geometry import PolarGeometry

_BINS = 512
# Neighbouring rows further apart than this many ray spacings lie on different surfaces.
_STEEPEST = 12


@dataclass(frozen=True)
class Pinhole:
    """As in `CameraInfo`: in pixels, with the first pixel's centre at 0."""

    fx: float
    fy: float
    cx: float
    cy: float

    def __post_init__(self) -> None:
        if not (min(self.fx, self.fy) > 0 and math.isfinite(self.fx + self.fy + self.cx + self.cy)):
            raise SonarError(f"the camera is not calibrated: {self}")

    @staticmethod
    def centred(shape: tuple[int, ...], fov: float) -> Pinhole:
        focal = shape[1] / 2 / math.tan(fov / 2)
        return Pinhole(focal, focal, (shape[1] - 1) / 2, (shape[0] - 1) / 2)


def _metres(depth: np.ndarray) -> np.ndarray:
    """NaN wherever there is no distance."""
    metres = depth.astype(np.float32) / (1 if depth.dtype.kind == "f" else 1000)
    return np.where(np.isfinite(metres) & (metres > 0), metres, np.nan)


def base_image(depth: np.ndarray, rng: Generator, noise: float = 0.05) -> np.ndarray:
    """Colour map, white noise, normalisation: 8-bit BGR in which near is bright."""
    metres = _metres(depth)
    known = metres[~np.isnan(metres)]
    near, far = np.quantile(known, (0.002, 0.998)) if known.size else (0.0, 1.0)
    nearness = np.nan_to_num((far - metres) / max(far - near, 0.02 * far)).clip(0, 1)
    nearness[np.isneginf(depth)] = 1
    coloured = cv2.applyColorMap((nearness * 255).astype(np.uint8), cv2.COLORMAP_HOT)
    noisy = coloured + 255 * noise * rng.standard_normal(coloured.shape, np.float32)
    return cv2.normalize(noisy, coloured, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)


def depth_to_polar(
    depth: np.ndarray, camera: Pinhole, window: tuple[float, float] | None = None
) -> tuple[np.ndarray, PolarGeometry]:
    """The echo amplitudes of a sonar at the camera, with one beam for each column.

    Without a window, the range runs from 0 to the next whole metre past the farthest point.
    """
    rows, beams = depth.shape
    across = (np.arange(beams, dtype=np.float32) - camera.cx) / camera.fx
    down = (np.arange(rows, dtype=np.float32)[:, None] - camera.cy) / camera.fy
    distance = _metres(depth) * np.sqrt(1 + across**2 + down**2)
    near, far = window or (0.0, math.floor(np.nan_to_num(distance).max()) + 1.0)
    bin_size = (far - near) / _BINS

    # Each pair of rows spans a strip of surface, which echoes by Lambert's law.
    low, high = np.minimum(distance[:-1], distance[1:]), np.maximum(distance[:-1], distance[1:])
    spacing = low / camera.fy
    row, beam = np.nonzero((high - low < _STEEPEST * spacing) & (high > near) & (low < far))
    low, high, spacing = low[row, beam], high[row, beam], spacing[row, beam]
    energy = spacing**3 / (spacing**2 + (high - low) ** 2)
    first = np.floor((low - near) / bin_size).astype(int)
    past = np.floor((high - near) / bin_size).astype(int) + 1
    density = energy / (past - first) / bin_size
    starts, ends = (
        np.bincount(edge.clip(0, _BINS) * beams + beam, density, (_BINS + 1) * beams)
        for edge in (first, past)
    )
    power = np.cumsum((starts - ends).reshape(-1, beams)[:-1], axis=0, dtype=np.float32)

    ranges = near + (np.arange(_BINS) + 0.5) * bin_size
    bearings = np.arctan(across)
    geometry = PolarGeometry(power.shape, "top", tuple(ranges.tolist()), tuple(bearings.tolist()))
    return np.sqrt(np.where(power > 1e-5, power, 0)), geometry
