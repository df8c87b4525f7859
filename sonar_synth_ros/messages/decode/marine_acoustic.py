"""Decodes the pings of `marine_acoustic_msgs`, and of `acoustic_msgs`, its forerunner in ROS 1."""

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
    """Returns (beams, 3) directions, from `Vector3` messages or a flat array of components."""
    if not isinstance(given, np.ndarray):
        given = np.fromiter(itertools.chain.from_iterable(map(_COMPONENTS, given)), float)
    return given.reshape(-1, 3)


@lru_cache(maxsize=4)
def _axes_and_bearings(components: bytes) -> tuple[Axes, np.ndarray]:
    """Returns the axes and bearings of beam directions. It takes bytes, which can be cached."""
    directions = np.frombuffer(components).reshape(-1, 3)
    # Directions that do not form a fan give bearings that `polar_ping` refuses.
    with np.errstate(all="ignore"):
        axes = Axes.from_beams(directions)
        return axes, axes.bearings(directions)


def decode_projected(message: Any, options: GeometryOptions) -> Ping:
    """Returns a `ProjectedSonarImage` as a ping, with the axes that its beam directions imply."""
    image, ranges = message.image, np.asarray(message.ranges)
    directions = _directions(message.beam_directions)
    # One driver never sets the count, and one simulator appends to its directions on every ping.
    beams = image.beam_count or len(directions)
    dtype = _sample_type(image)
    grid = sample_grid(image.data, dtype, len(ranges), beams, by_beam=options.transpose)
    if len(directions) < beams:
        raise SonarError(f"there are {len(directions)} directions for {beams} beams")
    axes, bearings = _axes_and_bearings(directions[:beams].tobytes())
    return polar_ping(grid, ranges, bearings, options, axes)


def decode_raw(message: Any, options: GeometryOptions) -> Ping:
    """Returns a `RawSonarImage` as a ping, whether its samples are ordered by range or by beam."""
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
    # A sound speed or sample rate of zero means unknown, so the options give the ranges.
    stated = PolarGeometry.even((bins, beams), window=options.window)
    ping = polar_ping(grid, np.array(stated.ranges), bearings, options)
    assert isinstance(ping.geometry, PolarGeometry)
    return Ping(grid, replace(ping.geometry, knows_range=stated.knows_range))


def decode_sonar_image(message: Any, options: GeometryOptions) -> Ping:
    """Returns an `acoustic_msgs/SonarImage` as a ping."""
    ranges, bearings = np.asarray(message.ranges), np.asarray(message.azimuth_angles)
    dtype = unsigned(message.data_size, message.is_bigendian)
    bins, beams = len(ranges), len(bearings)
    grid = sample_grid(message.intensities, dtype, bins, beams, by_beam=options.transpose)
    return polar_ping(grid, ranges, bearings, options)
