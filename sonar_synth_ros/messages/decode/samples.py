"""A sonar's bytes and tables as a ping, for every format that carries its own geometry."""

import numpy as np
from numpy.typing import DTypeLike

from ...errors import SonarError
from ...settings.options import GeometryOptions
from ...sonar import X_FORWARD, Axes, Ping, PolarGeometry
from ...sonar.ping import check_size

Buffer = bytes | memoryview | np.ndarray
_CLEARLY_SMOOTHER = 0.93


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


def _roughness(grid: np.ndarray) -> float:
    """How far samples differ from their neighbours along both axes, on a few rows."""
    rows = np.linspace(0, len(grid) - 2, 24).astype(int)
    here, below = (
        np.nan_to_num(grid[rows + step].astype(float), False, 0, 0, 0) for step in (0, 1)
    )
    return float(np.abs(here - below).mean() + np.abs(np.diff(here)).mean())


def grid_in_either_order(data: Buffer, dtype: DTypeLike, bins: int, beams: int) -> np.ndarray:
    """Returns range bins by beams, from bytes that hold them range by range or beam by beam.

    Only in the right order do neighbouring rows resemble each other. Where that cannot tell, as in
    a square or blank ping, it is range by range, as every known driver sends it.
    """
    by_range = sample_grid(data, dtype, bins, beams)
    by_beam = by_range.reshape(beams, bins)
    if _roughness(by_beam) < _CLEARLY_SMOOTHER * _roughness(by_range) and bins != beams:
        return np.ascontiguousarray(by_beam.T)
    return by_range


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
