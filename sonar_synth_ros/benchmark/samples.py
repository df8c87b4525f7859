"""Simulates pings of any size for the benchmark, and writes recordings of them."""

import itertools
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..messages.definitions import PROJECTED
from ..messages.encode.fields import Outgoing, header_message
from ..messages.encode.pings import projected_message
from ..recordings.bags import new_bag
from ..settings.options import SimulatorNodeOptions
from ..sim import SimulatedPing
from ..sim.survey import survey
from ..sonar import Ping, PolarGeometry
from ..sonar.frame import USUAL_PERIOD
from .table import Size

GEOMETRY: dict[str, Any] = {"fov": 130, "range_min": 0.5, "range_max": 10}
# The number of different pings that are simulated for each size.
DISTINCT = 12


@lru_cache(maxsize=8)
def frames(size: Size) -> list[SimulatedPing]:
    """Returns the first `DISTINCT` pings of a simulated survey at this size, with their truth."""
    options = SimulatorNodeOptions(bins=size.bins, beams=size.beams, **GEOMETRY)
    return list(itertools.islice(survey(options), DISTINCT))


def pings(size: Size, count: int | None = None) -> Iterator[Ping]:
    """Yields `count` pings, or endless ones, that go to and fro over one stretch of seabed.

    Each is a new object, so that nothing computed from it is cached.
    """
    laps = itertools.cycle([*frames(size), *reversed(frames(size))])
    return (Ping(each.ping.image, each.ping.geometry) for each in itertools.islice(laps, count))


def polar_geometry(size: Size) -> PolarGeometry:
    """Returns the geometry of the pings of this size."""
    geometry = frames(size)[0].ping.geometry
    assert isinstance(geometry, PolarGeometry)
    return geometry


def write_bag(folder: Path, size: Size, count: int, storage: str = "mcap") -> Path:
    """Writes `count` pings as a new ROS 2 bag, and returns its folder."""
    with new_bag(folder, storage) as write:
        for index, ping in enumerate(pings(size, count), 1):
            message = projected_message(header_message(index * USUAL_PERIOD, "sonar"), ping)
            write(index * USUAL_PERIOD, Outgoing("ping", PROJECTED, message))
    return folder


def write_pictures(folder: Path, size: Size, count: int) -> Path:
    """Writes `count` pings as PNG files in a new folder, and returns the folder."""
    folder.mkdir()
    for index, ping in enumerate(pings(size, count)):
        cv2.imwrite(str(folder / f"{index}.png"), ping.image)
    return folder


def write_array(path: Path, size: Size, count: int = DISTINCT) -> Path:
    """Writes `count` pings as one `.npy` file, and returns its path."""
    np.save(path, [ping.image for ping in pings(size, count)])
    return path


def write_video(path: Path, size: Size, count: int) -> Path:
    """Writes `count` pings as an MPEG-4 video, and returns its path."""
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 10, size[::-1])
    for ping in pings(size, count):
        writer.write(cv2.cvtColor(ping.image, cv2.COLOR_GRAY2BGR))
    writer.release()
    return path
