"""`marine_acoustic_msgs`, and its forerunner in ROS 1, as pings."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import SonarError
from ..options import GeometryOptions
from ..sonar import Axes, Ping, PolarGeometry
from .definitions import SAMPLE_TYPES
from .samples import polar_ping, sample_grid, unsigned


def _sample_type(image: Any) -> np.dtype:
    if image.dtype >= len(SAMPLE_TYPES):
        raise SonarError(f"dtype {image.dtype} is none of SonarImageData's")
    return np.dtype(SAMPLE_TYPES[image.dtype]).newbyteorder(">" if image.is_bigendian else "<")


def decode_projected(message: Any, options: GeometryOptions) -> Ping:
    image, ranges = message.image, np.asarray(message.ranges)
    # One driver never sets the count, and one simulator appends to its directions on every ping.
    beams = image.beam_count or len(message.beam_directions)
    grid = sample_grid(
        image.data, _sample_type(image), len(ranges), beams, by_beam=options.transpose
    )
    if len(message.beam_directions) < beams:
        raise SonarError(f"there are {len(message.beam_directions)} directions for {beams} beams")
    directions = np.array([(each.x, each.y, each.z) for each in message.beam_directions[:beams]])
    with np.errstate(all="ignore"):  # Directions that are no fan give angles that are refused.
        axes = Axes.of_beams(directions)
        return polar_ping(grid, ranges, axes.bearings(directions), options, axes)


def decode_raw(message: Any, options: GeometryOptions) -> Ping:
    image, bins, speed = message.image, message.samples_per_beam, message.ping_info.sound_speed
    # These angles grow toward +Y, which is port.
    bearings = -np.asarray(message.rx_angles)
    beams = image.beam_count or len(bearings)
    grid = sample_grid(image.data, _sample_type(image), bins, beams, by_beam=not options.transpose)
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
