"""`marine_acoustic_msgs`, and its forerunner in ROS 1, as pings."""

import itertools
from dataclasses import replace
from functools import lru_cache
from operator import attrgetter
from typing import Any

import numpy as np

from ...errors import SonarError
from ...settings.options import GeometryOptions
from ...sonar import Axes, Ping, PolarGeometry
from ..definitions import SAMPLE_TYPES
from .samples import grid_in_either_order, polar_ping, sample_grid, unsigned

_COMPONENTS = attrgetter("x", "y", "z")


def _sample_type(image: Any) -> np.dtype:
    if image.dtype >= len(SAMPLE_TYPES):
        raise SonarError(f"dtype {image.dtype} is none of SonarImageData's")
    return np.dtype(SAMPLE_TYPES[image.dtype]).newbyteorder(">" if image.is_bigendian else "<")


def _directions(given: Any) -> np.ndarray:
    """From vectors, or from their components in one array."""
    if not isinstance(given, np.ndarray):
        given = np.fromiter(itertools.chain.from_iterable(map(_COMPONENTS, given)), float)
    return given.reshape(-1, 3)


@lru_cache(maxsize=4)
def _fan_of(components: bytes) -> tuple[Axes, np.ndarray]:
    directions = np.frombuffer(components).reshape(-1, 3)
    with np.errstate(all="ignore"):  # Directions that are no fan give angles that are refused.
        axes = Axes.of_beams(directions)
        return axes, axes.bearings(directions)


def decode_projected(message: Any, options: GeometryOptions) -> Ping:
    image, ranges = message.image, np.asarray(message.ranges)
    directions = _directions(message.beam_directions)
    # One driver never sets the count, and one simulator appends to its directions on every ping.
    beams = image.beam_count or len(directions)
    grid = sample_grid(
        image.data, _sample_type(image), len(ranges), beams, by_beam=options.transpose
    )
    if len(directions) < beams:
        raise SonarError(f"there are {len(directions)} directions for {beams} beams")
    axes, bearings = _fan_of(directions[:beams].tobytes())
    return polar_ping(grid, ranges, bearings, options, axes)


def decode_raw(message: Any, options: GeometryOptions) -> Ping:
    image, bins, speed = message.image, message.samples_per_beam, message.ping_info.sound_speed
    # These angles grow toward +Y, which is port.
    bearings = -np.asarray(message.rx_angles)
    beams = image.beam_count or len(bearings)
    grid = grid_in_either_order(image.data, _sample_type(image), bins, beams)
    if options.transpose and bins == beams:
        grid = np.ascontiguousarray(grid.T)
    samples = np.arange(bins, dtype=float) + message.sample0
    if speed and message.sample_rate:
        return polar_ping(grid, samples * speed / (2 * message.sample_rate), bearings, options)
    # Zero stands for unknown.
    stated = PolarGeometry.even((bins, beams), window=options.window)
    ping = polar_ping(grid, np.array(stated.ranges), bearings, options)
    assert isinstance(ping.geometry, PolarGeometry)
    return Ping(grid, replace(ping.geometry, knows_range=stated.knows_range))


def decode_sonar_image(message: Any, options: GeometryOptions) -> Ping:
    ranges, bearings = np.asarray(message.ranges), np.asarray(message.azimuth_angles)
    dtype = unsigned(message.data_size, message.is_bigendian)
    grid = sample_grid(
        message.intensities, dtype, len(ranges), len(bearings), by_beam=options.transpose
    )
    return polar_ping(grid, ranges, bearings, options)
