"""Decodes Oculus pings, from the sonar's own packets and from its two drivers' messages."""

import struct
from typing import Any, NamedTuple

import numpy as np

from ...errors import SonarError
from ...settings.options import GeometryOptions
from ...sonar import Ping
from ...sonar.ping import check_size
from .images import decode_compressed, decode_image
from .samples import Buffer, polar_ping, sample_grid, unsigned

MAGIC = b"SO"
HEADER = struct.Struct("<2s4xHHI2x")
"""A packet's header: the magic, message id, version and payload size."""
# The message ids of the packets that hold a ping.
_FULL_RESULT, _SIMPLE_RESULT = 0x22, 0x23
# A simple result gives the sample size, bin size, bins, beams, and the image's offset and size.
# The bearings come next.
_SIMPLE_V1 = struct.Struct("<97xBdHHII4x")
_SIMPLE_V2 = struct.Struct("<161xBdHH16xII4x")
# A full result gives the range, beams, bins, and the image's offset and size.
_FULL = struct.Struct("<25xd40xH480xI17xII4x")
# The bytes of the gain that may start each row.
_GAIN_SIZE = 4


class _RowLayout(NamedTuple):
    """The layout of a ping's image: a row for each range bin, which may start with its gain."""

    bins: int
    beams: int
    sample_size: int
    has_gains: bool

    @property
    def step(self) -> int:
        """The number of bytes in a row."""
        return self.beams * self.sample_size + _GAIN_SIZE * self.has_gains

    def decode(self, data: Buffer) -> np.ndarray:
        """Returns the (bins, beams) image, with any per-row gains divided out."""
        check_size(self.bins, self.beams)
        dtype = unsigned(self.sample_size)
        if not self.has_gains:
            return sample_grid(data, dtype, self.bins, self.beams)
        rows = sample_grid(data, np.uint8, self.bins, self.step)
        gains = rows[:, :_GAIN_SIZE].copy().view("<u4").clip(min=1)
        samples = rows[:, _GAIN_SIZE:].copy().view(dtype)
        return samples.astype(np.float32) / np.sqrt(gains, dtype=np.float32)


def _ping(
    image: np.ndarray, bin_size: float, bearings: Any, options: GeometryOptions, first: float = 0.5
) -> Ping:
    """Returns a polar ping from the Oculus's own units.

    `bin_size` is in metres, and `bearings` in hundredths of a degree. `first` is the range of row
    0, in bins.
    """
    with np.errstate(all="ignore"):
        ranges = (np.arange(len(image)) + first) * bin_size
    return polar_ping(image, ranges, np.radians(np.asarray(bearings) / 100), options)


def is_ping(packet: bytes) -> bool:
    """Returns whether the packet's header says that it holds a ping."""
    if len(packet) < HEADER.size:
        return False
    magic, message_id, _, _ = HEADER.unpack_from(packet)
    return magic == MAGIC and message_id in (_FULL_RESULT, _SIMPLE_RESULT)


def decode_packet(packet: bytes, options: GeometryOptions) -> Ping:
    """Returns the ping in a packet that `is_ping` accepts. An invalid one raises `SonarError`."""
    _, message_id, version, _ = HEADER.unpack_from(packet)
    simple = _SIMPLE_V2 if version == 2 else _SIMPLE_V1
    layout = _FULL if message_id == _FULL_RESULT else simple
    if len(packet) < layout.size:
        raise SonarError(f"a packet of {len(packet)} bytes is too short for a ping")
    if message_id == _FULL_RESULT:
        max_range, beams, bins, offset, size = layout.unpack_from(packet)
        check_size(bins, beams)
        bin_size, sample_size = max_range / bins, size // (bins * beams)
    else:
        size_code, bin_size, bins, beams, offset, size = layout.unpack_from(packet)
        sample_size = size_code + 1
    if not layout.size + 2 * beams <= offset <= len(packet) - size:
        raise SonarError(f"the image does not fit in its packet of {len(packet)} bytes")
    rows = _RowLayout(bins, beams, sample_size, size != bins * beams * sample_size)
    image = rows.decode(memoryview(packet)[offset : offset + size])
    return _ping(image, bin_size, np.frombuffer(packet, "<i2", beams, layout.size), options)


def decode_ensta(message: Any, options: GeometryOptions) -> Ping:
    """Returns the ping in an `oculus_interfaces/Ping`, whose data is an image or a packet."""
    rows = _RowLayout(message.n_ranges, message.n_beams, message.sample_size, message.has_gains)
    if message.step != rows.step:
        raise SonarError(f"step is {message.step}, but a row takes {rows.step} bytes")
    image = rows.decode(np.frombuffer(message.ping_data, np.uint8)[-rows.bins * rows.step :])
    return _ping(image, message.range_resolution, message.bearings, options)


def decode_argonaut(message: Any, options: GeometryOptions) -> Ping:
    """Returns the ping in a `sonar_oculus/OculusPing`, compressed or not."""
    decode = decode_image if hasattr(message.ping, "encoding") else decode_compressed
    return _ping(decode(message.ping), message.range_resolution, message.bearings, options, 0)
