"""Reads Sound Metrics' `.aris` recordings."""

import struct
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import SonarError
from ..messages.decode.samples import polar_ping, sample_grid
from ..settings.options import GeometryOptions
from ..sonar import Frame, Ping
from .binary import Cursor, CutShort, open_cursor
from .log_records import whole_records
from .recording import Reader, nanoseconds

_MAGIC = b"DDF\x05"
_HEADER_SIZE, _MAGIC_OFFSET = 1024, 12
_FRAME_HEADER = struct.Struct("<4xQ4s4xQ408xI12xI8xfI4xII32xI")
_BEAMS_BY_PING_MODE = dict(enumerate([48] * 2 + [96] * 3 + [64] * 3 + [128] * 4, 1))
# A lens spaces its beams unevenly. With u from -1 to 1 across them, a beam lies at a*u + b*u^3
# degrees. These are each lens's a and b, fitted to the maker's measured tables.
_LENS_1800, _LENS_3000, _TELEPHOTO = (16.35, -2.62), (15.65, -0.84), (7.68, -0.19)


class _Header(NamedTuple):
    """The fields of a frame's header that are used. Times are in microseconds."""

    computer_time: int
    magic: bytes
    sonar_time: int
    ping_mode: int
    sample_period: int
    sound_speed: float
    bins: int
    start_delay: int
    large_lens: int
    reordered: int

    @property
    def beams(self) -> int:
        """The number of beams, or 0 if the ping mode is unknown."""
        return _BEAMS_BY_PING_MODE.get(self.ping_mode, 0)


def _decode(header: _Header, data: bytes, options: GeometryOptions) -> Ping:
    if not header.reordered:
        raise SonarError("the samples are still in the order of the sonar's channels")
    image = sample_grid(data, np.uint8, header.bins, header.beams)
    delays = header.start_delay + header.sample_period * np.arange(header.bins, dtype=float)
    standard_lens = _LENS_3000 if header.beams in (64, 128) else _LENS_1800
    a, b = _TELEPHOTO if header.large_lens else standard_lens
    across = 1 - (2 * np.arange(header.beams) + 1) / header.beams  # Beam 0 is the rightmost.
    bearings = np.radians(a * across + b * across**3)
    with np.errstate(all="ignore"):
        return polar_ping(image, delays * 1e-6 * header.sound_speed / 2, bearings, options)


def _record(cursor: Cursor) -> tuple[_Header, bytes]:
    header = _Header(*_FRAME_HEADER.unpack_from(cursor.read(_HEADER_SIZE)))
    if header.magic != _MAGIC or not header.beams:
        raise CutShort(cursor.path)
    return header, cursor.read(header.bins * header.beams)


def _read(path: Path, options: GeometryOptions, _stream: str | None) -> Iterator[Frame]:
    """Yields frames stamped by the sonar's clock, or else by the recording computer's."""
    with open_cursor(path) as cursor:
        cursor.skip(_HEADER_SIZE)
        records = whole_records(cursor, _record, _MAGIC, _MAGIC_OFFSET)
        for index, (header, data) in enumerate(records):
            stamp = nanoseconds((header.sonar_time or header.computer_time) / 1e6)
            yield Frame.read(index, partial(_decode, header, data, options), stamp=stamp)


READER = Reader((".aris",), _read, (_MAGIC,))
