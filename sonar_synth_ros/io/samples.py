"""A sonar's bytes and tables as a ping, for every format that carries its own geometry."""

from __future__ import annotations

import numpy as np
from numpy.typing import DTypeLike

from ..errors import SonarError
from ..options import GeometryOptions
from ..sonar import X_FORWARD, Axes, Ping, PolarGeometry
from ..sonar.ping import check_size

Buffer = bytes | memoryview | np.ndarray


def sample_grid(
    data: Buffer, dtype: DTypeLike, bins: int, beams: int, *, by_beam: bool = False
) -> np.ndarray:
    """Range bins by beams. With `by_beam`, the bytes hold one whole beam after another."""
    check_size(bins, beams)
    dtype, raw = np.dtype(dtype), np.frombuffer(data, np.uint8)
    if len(raw) != bins * beams * dtype.itemsize:
        raise SonarError(
            f"data has {len(raw)} bytes, but {bins} ranges by {beams} beams of {dtype.name} "
            f"take {bins * beams * dtype.itemsize}"
        )
    samples = raw.view(dtype)
    grid = samples.reshape(beams, bins).T if by_beam else samples.reshape(bins, beams)
    return np.require(grid, dtype.newbyteorder("="), ("C", "A"))


def unsigned(size: int, big_endian: bool = False) -> str:
    if size not in (1, 2, 4):
        raise SonarError(f"samples of {size} bytes are not read: use 1, 2 or 4")
    return f"{'>' if big_endian else '<'}u{size}"


def polar_ping(
    image: np.ndarray,
    ranges: np.ndarray,
    bearings: np.ndarray,
    options: GeometryOptions,
    axes: Axes = X_FORWARD,
) -> Ping:
    if image.shape != (len(ranges), len(bearings)):
        raise SonarError(
            f"the image has {image.shape[0]} ranges by {image.shape[1]} beams, but the tables "
            f"have {len(ranges)} by {len(bearings)}"
        )
    geometry = PolarGeometry.from_tables(ranges, -bearings if options.mirror else bearings)
    return Ping(image, geometry, axes)
