"""Turns depth-camera frames into base images for style transfer, or into polar pings.

A frame holds distance along the optical axis: metres as floats, or millimetres as integers. +inf is
beyond the far plane and -inf before the near one; NaN and 0 are unknown.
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
_MAX_SURFACE_STEP = 12
# The standard deviation of a base image's white noise, as a share of full scale.
_NOISE = 0.05
# Echo power below this is rounding error from the running sum.
_MIN_POWER = 1e-5


@dataclass(frozen=True)
class Pinhole:
    """A camera's intrinsics as in `CameraInfo`: in pixels, with the first pixel's centre at 0."""

    fx: float
    fy: float
    cx: float
    cy: float

    def __post_init__(self) -> None:
        if not (min(self.fx, self.fy) > 0 and math.isfinite(self.fx + self.fy + self.cx + self.cy)):
            raise SonarError(f"the camera is not calibrated: {self}")

    @staticmethod
    def centred(shape: tuple[int, ...], fov: float) -> Pinhole:
        """Returns a camera with square pixels and a horizontal field of view of `fov` radians.

        Its optical axis passes through the middle of a frame of this shape.
        """
        focal = shape[1] / 2 / math.tan(fov / 2)
        return Pinhole(focal, focal, (shape[1] - 1) / 2, (shape[0] - 1) / 2)


def _metres(depth: np.ndarray) -> np.ndarray:
    """Returns the depths in metres, with NaN wherever there is no valid distance."""
    metres = depth.astype(np.float32) / (1 if depth.dtype.kind == "f" else 1000)
    return np.where(np.isfinite(metres) & (metres > 0), metres, np.nan)


def base_image(depth: np.ndarray, rng: Generator) -> np.ndarray:
    """Returns a depth frame as an 8-bit BGR base image, in which near surfaces are bright.

    The steps are a colour map, white noise and normalisation.
    """
    metres = _metres(depth)
    known = metres[~np.isnan(metres)]
    near, far = np.quantile(known, (0.002, 0.998)) if known.size else (0.0, 1.0)
    nearness = np.nan_to_num((far - metres) / max(far - near, 0.02 * far)).clip(0, 1)
    nearness[np.isneginf(depth)] = 1
    coloured = cv2.applyColorMap((nearness * 255).astype(np.uint8), cv2.COLORMAP_HOT)
    noisy = coloured + 255 * _NOISE * rng.standard_normal(coloured.shape, np.float32)
    return cv2.normalize(noisy, coloured, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)


def depth_to_polar(
    depth: np.ndarray, camera: Pinhole, window: tuple[float, float] | None = None
) -> tuple[np.ndarray, PolarGeometry]:
    """Returns the echo amplitudes that a sonar at the camera would see, and their geometry.

    The amplitudes are range bins by beams, with one beam for each column of `depth`. `window` is
    the nearest and farthest range in metres. Without it, the range runs from 0 to the next whole
    metre past the farthest point.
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
    is_surface = high - low < _MAX_SURFACE_STEP * spacing
    row, beam = np.nonzero(is_surface & (high > near) & (low < far))
    low, high, spacing = low[row, beam], high[row, beam], spacing[row, beam]
    energy = spacing**3 / (spacing**2 + (high - low) ** 2)
    first = np.floor((low - near) / bin_size).astype(int)
    past = np.floor((high - near) / bin_size).astype(int) + 1
    density = energy / (past - first) / bin_size
    # A strip adds its density at its first bin and removes it past its last, in a running sum.
    starts, ends = (
        np.bincount(edge.clip(0, _BINS) * beams + beam, density, (_BINS + 1) * beams)
        for edge in (first, past)
    )
    power = np.cumsum((starts - ends).reshape(-1, beams)[:-1], axis=0, dtype=np.float32)

    ranges = near + (np.arange(_BINS) + 0.5) * bin_size
    bearings = np.arctan(across)
    geometry = PolarGeometry(power.shape, "top", tuple(ranges.tolist()), tuple(bearings.tolist()))
    return np.sqrt(np.where(power > _MIN_POWER, power, 0)), geometry
