"""Builds pings from a sonar's raw samples and its tables of ranges and bearings.

Every format that carries its own geometry uses it.
"""

import numpy as np
from numpy.typing import DTypeLike

from ...errors import SonarError
from ...settings.options import GeometryOptions
from ...sonar import X_FORWARD, Axes, Ping, PolarGeometry
from ...sonar.ping import check_size

Buffer = bytes | memoryview | np.ndarray
# Samples are taken as ordered by beam if that order's roughness is under this share of the other's.
_MAX_ROUGHNESS_RATIO = 0.93
# The number of rows on which roughness is measured.
_ROUGHNESS_ROWS = 24


def sample_grid(
    data: Buffer, dtype: DTypeLike, bins: int, beams: int, *, by_beam: bool = False
) -> np.ndarray:
    """Returns the bytes as a (bins, beams) array, in native byte order.

    With `by_beam`, the bytes hold one whole beam after another. It raises `SonarError` if their
    number does not fit the shape.
    """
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
    """Returns how much samples differ from their neighbours along both axes, on a few rows."""
    rows = np.linspace(0, len(grid) - 2, _ROUGHNESS_ROWS).astype(int)
    pairs = grid[[rows, rows + 1], :].astype(float)
    here, below = np.nan_to_num(pairs, copy=False, posinf=0, neginf=0)
    return float(np.abs(here - below).mean() + np.abs(np.diff(here)).mean())


def grid_in_either_order(data: Buffer, dtype: DTypeLike, bins: int, beams: int) -> np.ndarray:
    """Returns a (bins, beams) array, from bytes that are ordered either by range or by beam.

    Only in the right order do neighbouring rows resemble each other. Where that does not decide, as
    in a square or blank ping, the order is taken to be by range, as every known driver sends it.
    """
    by_range = sample_grid(data, dtype, bins, beams)
    by_beam = by_range.reshape(beams, bins)
    if _roughness(by_beam) < _MAX_ROUGHNESS_RATIO * _roughness(by_range) and bins != beams:
        return np.ascontiguousarray(by_beam.T)
    return by_range


def unsigned(size: int, big_endian: bool = False) -> str:
    """Returns NumPy's name for unsigned samples of `size` bytes, which must be 1, 2 or 4."""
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
    """Returns a ping of a (bins, beams) image, with its ranges in metres and bearings in radians.

    Bearings are positive to starboard, and `options.mirror` negates them. It raises `SonarError` if
    the tables do not fit the image.
    """
    if image.shape != (len(ranges), len(bearings)):
        raise SonarError(
            f"the image has {image.shape[0]} ranges by {image.shape[1]} beams, but the tables "
            f"have {len(ranges)} by {len(bearings)}"
        )
    geometry = PolarGeometry.from_tables(ranges, -bearings if options.mirror else bearings)
    return Ping(image, geometry, axes)
