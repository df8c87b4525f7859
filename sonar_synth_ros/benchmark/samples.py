"""Simulated pings of any size, and recordings of them."""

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
DISTINCT = 12


@lru_cache(maxsize=8)
def frames(size: Size) -> list[SimulatedPing]:
    options = SimulatorNodeOptions(bins=size.bins, beams=size.beams, **GEOMETRY)
    return list(itertools.islice(survey(options), DISTINCT))


def pings(size: Size, count: int | None = None) -> Iterator[Ping]:
    """To and fro over one stretch of seabed. Each is new, so that nothing of it is cached."""
    laps = itertools.cycle([*frames(size), *reversed(frames(size))])
    return (Ping(each.ping.image, each.ping.geometry) for each in itertools.islice(laps, count))


def polar_geometry(size: Size) -> PolarGeometry:
    geometry = frames(size)[0].ping.geometry
    assert isinstance(geometry, PolarGeometry)
    return geometry


def write_bag(folder: Path, size: Size, count: int, storage: str = "mcap") -> Path:
    with new_bag(folder, storage) as write:
        for index, ping in enumerate(pings(size, count), 1):
            message = projected_message(header_message(index * USUAL_PERIOD, "sonar"), ping)
            write(index * USUAL_PERIOD, Outgoing("ping", PROJECTED, message))
    return folder


def write_pictures(folder: Path, size: Size, count: int) -> Path:
    folder.mkdir()
    for index, ping in enumerate(pings(size, count)):
        cv2.imwrite(str(folder / f"{index}.png"), ping.image)
    return folder


def write_array(path: Path, size: Size, count: int = DISTINCT) -> Path:
    np.save(path, [ping.image for ping in pings(size, count)])
    return path


def write_video(path: Path, size: Size, count: int) -> Path:
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 10, size[::-1])
    for ping in pings(size, count):
        writer.write(cv2.cvtColor(ping.image, cv2.COLOR_GRAY2BGR))
    writer.release()
    return path
