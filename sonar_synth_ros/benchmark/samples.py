"""Simulated pings of any size, and recordings of them."""

from __future__ import annotations

import itertools
import struct
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..io.aris import ARIS_MAGIC
from ..io.bags import new_bag
from ..io.definitions import PROJECTED
from ..io.messages import Outgoing, header_message, projected_message
from ..io.recording import USUAL_PERIOD
from ..options import SimulatorNodeOptions
from ..sim import SimulatedPing
from ..sim.survey import survey
from ..sonar import Ping, PolarGeometry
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


def hundredths(size: Size) -> np.ndarray:
    """Bearings as an Oculus gives them."""
    return (100 * np.degrees(polar_geometry(size).bearings)).round().astype("<i2")


def write_bag(folder: Path, size: Size, count: int, storage: str = "mcap") -> Path:
    with new_bag(folder, storage) as write:
        for index, ping in enumerate(pings(size, count), 1):
            message = projected_message(header_message(index * USUAL_PERIOD, "sonar"), ping)
            write(index * USUAL_PERIOD, Outgoing("ping", PROJECTED, message))
    return folder


def write_pictures(folder: Path, size: Size, count: int, suffix: str) -> Path:
    folder.mkdir()
    for index, ping in enumerate(pings(size, count)):
        cv2.imwrite(str(folder / f"{index}{suffix}"), ping.image)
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


def write_oculus(path: Path, size: Size, count: int) -> Path:
    """Captured packets: simple ping results, of version 1."""
    start = 122 + 2 * size.beams
    head = struct.pack("<2s4xHHI2x81x", b"SO", 0x23, 1, start + size.pixels - 16)
    head += struct.pack("<BdHHII4x", 0, 10 / size.bins, *size, start, size.pixels)
    head += hundredths(size).tobytes()
    path.write_bytes(b"".join(head + ping.image.tobytes() for ping in pings(size, count)))
    return path


def write_aris(path: Path, size: Size, count: int) -> Path:
    """Of 128 beams, the most that an ARIS has."""
    fields = 10**8, ARIS_MAGIC, 9, 10, 1500, size.bins, 2000, 0, 1
    head = struct.pack("<4xQ4s420xI12xI8xfI4xII32xI", *fields).ljust(1024, b"\0")
    images = (cv2.resize(ping.image, (128, size.bins)) for ping in pings(size, count))
    path.write_bytes(ARIS_MAGIC.ljust(1024, b"\0") + b"".join(head + i.tobytes() for i in images))
    return path
