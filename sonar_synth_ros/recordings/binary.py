"""Reads binary files that may be truncated, or whose size fields may be wrong."""

from __future__ import annotations

import bz2
import io
import mmap
import os
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import lz4.frame

from ..errors import SonarError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_RECORD = 2**29
"""The most bytes that are read or decompressed as one record."""
# The bytes in a disk sector, and in one read of a long file.
_SECTOR, _BLOCK = 512, 2**20
_OPENERS: dict[str, Callable[..., Any]] = {
    "bz2": bz2.open,
    "lz4": lz4.frame.open,
    "zstd": zstd.open,
}
_ERRORS = (EOFError, OSError, RuntimeError, zstd.ZstdError)


class CutShort(SonarError):
    """The error for a file that is intact up to some point, and unreadable after it."""

    def __init__(self, path: Path) -> None:
        effect = "only what is whole before the cut is read"
        super().__init__(f"{path} is cut short or damaged: {effect}")


class Damaged(SonarError):
    """The error for a file with a damaged part in the middle, after which reading resumed."""

    def __init__(self, path: Path, lost: str = "what lay in the damaged part") -> None:
        super().__init__(f"{path} is damaged: {lost} is lost, and the rest is read")


class Cursor:
    """Reads a binary stream, and raises `CutShort` on any attempt to go past byte `end`.

    A wrong size field therefore takes no more memory than the file holds. `path` names the file in
    errors.
    """

    def __init__(self, stream: IO[bytes], end: int, path: Path) -> None:
        self._stream, self._end, self.path = stream, end, path

    @property
    def remaining(self) -> int:
        """The number of bytes left to read."""
        return self._end - self._stream.tell()

    @property
    def position(self) -> int:
        """The offset of the next byte to read."""
        return self._stream.tell()

    def seek(self, position: int) -> None:
        """Moves to this offset from the start."""
        if not 0 <= position <= self._end:
            raise CutShort(self.path)
        self._stream.seek(position)

    def find(self, magic: bytes, start: int) -> int | None:
        """Returns the first offset of `magic` in the file from `start` on, or None."""
        with mmap.mmap(self._stream.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
            found = mapped.find(magic, start, self._end)
        return None if found < 0 else found

    def sub_cursor(self, data: bytes) -> Cursor:
        """Returns a cursor over bytes from this file, whose errors name the same path."""
        return Cursor(io.BytesIO(data), len(data), self.path)

    def read(self, size: int) -> bytes:
        """Reads exactly `size` bytes, which may be no more than `MAX_RECORD`."""
        if not 0 <= size <= min(self.remaining, MAX_RECORD):
            raise CutShort(self.path)
        return self._stream.read(size)

    def read_up_to(self, size: int) -> bytes:
        """Reads `size` bytes, or as many as remain, up to `MAX_RECORD`."""
        return self.read(min(size, self.remaining, MAX_RECORD))

    def skip(self, size: int) -> None:
        """Moves forward by `size` bytes."""
        if not 0 <= size <= self.remaining:
            raise CutShort(self.path)
        self._stream.seek(size, io.SEEK_CUR)

    def unpack(self, layout: str) -> tuple[Any, ...]:
        """Reads little-endian values in this `struct` format."""
        return struct.unpack(f"<{layout}", self.read(struct.calcsize(f"<{layout}")))

    def read_prefixed(self) -> bytes:
        """Reads a 32-bit length and returns that many bytes."""
        return self.read(*self.unpack("I"))

    def read_string(self) -> str:
        """Reads a 32-bit length and returns that many bytes as UTF-8 text."""
        return self.read_prefixed().decode(errors="replace")


def _written_size(path: Path) -> int:
    """Returns the file's size without the zeroed sectors that a power loss can leave at its end."""
    size = end = path.stat().st_size
    with path.open("rb") as file:
        while end:
            start = file.seek(max(0, end - _BLOCK))
            end = start + len(file.read(end - start).rstrip(b"\0"))
            if end > start:
                break
    return min(size, end + -end % _SECTOR)


@contextmanager
def open_cursor(path: Path, *, trim_zeros: bool = False) -> Iterator[Cursor]:
    """Opens a cursor on a file. `trim_zeros` leaves out any zeroed sectors at the file's end."""
    with path.open("rb") as file:
        yield Cursor(file, _written_size(path) if trim_zeros else path.stat().st_size, path)


def _decompressed_blocks(compression: str, compressed: IO[bytes]) -> Iterator[bytes]:
    if compression not in _OPENERS:
        raise SonarError(f"compression {compression[:20]!r} is not read")
    with _OPENERS[compression](compressed) as file:
        while block := file.read1(_BLOCK):
            yield block


def decompress(compression: str, data: bytes, size: int = MAX_RECORD) -> bytes:
    """Decompresses `bz2`, `lz4` or `zstd` data, whose decompressed size should be `size` bytes.

    Truncated or damaged data raises no error. It gives a short result, which its reader detects.
    """
    output = bytearray()
    try:
        for block in _decompressed_blocks(compression, io.BytesIO(data)):
            output += block
            if len(output) > min(size, MAX_RECORD):
                break
    except _ERRORS as error:
        if len(output) == size and not isinstance(error, EOFError):
            return b""  # The checksum failed, so no part of the output can be trusted.
    return bytes(output)


def _up_to_damage(blocks: Iterator[bytes]) -> Iterator[bytes]:
    with suppress(*_ERRORS):
        yield from blocks


def decompress_file(source: Path, target: Path) -> None:
    """Decompresses a Zstandard file into `target`, as far as its first damage."""
    with source.open("rb") as compressed, target.open("wb") as file:
        file.writelines(_up_to_damage(_decompressed_blocks("zstd", compressed)))


def starts_with(path: Path, magic: bytes) -> bool:
    """Returns whether the file starts with these bytes."""
    with path.open("rb") as file:
        return file.read(len(magic)) == magic


class BoundedFile(io.BufferedReader):
    """A binary file that limits each large read to the file's size.

    It is given to libraries, which would otherwise allocate whatever a damaged record claims.
    """

    def __init__(self, path: Path) -> None:
        super().__init__(io.FileIO(path))

    def read(self, size: int | None = -1) -> bytes:
        """Reads up to `size` bytes, without allocating much more than the file holds."""
        is_large = size is not None and size > io.DEFAULT_BUFFER_SIZE
        return super().read(min(size or 0, os.fstat(self.fileno()).st_size) if is_large else size)
