"""Reading files that may be cut short, or lie about their sizes."""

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
_SECTOR, _BLOCK = 512, 2**20
_OPENERS: dict[str, Callable[..., Any]] = {
    "bz2": bz2.open,
    "lz4": lz4.frame.open,
    "zstd": zstd.open,
}
_FAULTS = (EOFError, OSError, RuntimeError, zstd.ZstdError)


class CutShort(SonarError):
    """What came before is whole, and nothing after can be read."""

    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path} is cut short or damaged: only what is whole before the cut is read"
        )


class Damaged(SonarError):
    """A stretch in the middle was passed over, and what came after it was read."""

    def __init__(self, path: Path, lost: str = "what lay in the damaged part") -> None:
        super().__init__(f"{path} is damaged: {lost} is lost, and the rest is read")


class Cursor:
    """Reads no byte past `end`, so a claimed size takes no more memory than the file has."""

    def __init__(self, stream: IO[bytes], end: int, path: Path) -> None:
        self._stream, self._end, self.path = stream, end, path

    @property
    def left(self) -> int:
        return self._end - self._stream.tell()

    @property
    def position(self) -> int:
        return self._stream.tell()

    def seek(self, position: int) -> None:
        if not 0 <= position <= self._end:
            raise CutShort(self.path)
        self._stream.seek(position)

    def find(self, magic: bytes, start: int) -> int | None:
        """Returns where these bytes next come in the file, from `start` on."""
        with mmap.mmap(self._stream.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
            found = mapped.find(magic, start, self._end)
        return None if found < 0 else found

    def over(self, data: bytes) -> Cursor:
        return Cursor(io.BytesIO(data), len(data), self.path)

    def read(self, size: int) -> bytes:
        if not 0 <= size <= min(self.left, MAX_RECORD):
            raise CutShort(self.path)
        return self._stream.read(size)

    def read_up_to(self, size: int) -> bytes:
        return self.read(min(size, self.left, MAX_RECORD))

    def skip(self, size: int) -> None:
        if not 0 <= size <= self.left:
            raise CutShort(self.path)
        self._stream.seek(size, io.SEEK_CUR)

    def unpack(self, layout: str) -> tuple[Any, ...]:
        """Little-endian."""
        return struct.unpack(f"<{layout}", self.read(struct.calcsize(f"<{layout}")))

    def sized(self) -> bytes:
        return self.read(*self.unpack("I"))

    def text(self) -> str:
        return self.sized().decode(errors="replace")


def written_size(path: Path) -> int:
    """Less the sectors of zeros that a power loss can leave at the end."""
    size = end = path.stat().st_size
    with path.open("rb") as file:
        while end:
            start = file.seek(max(0, end - _BLOCK))
            end = start + len(file.read(end - start).rstrip(b"\0"))
            if end > start:
                break
    return min(size, end + -end % _SECTOR)


@contextmanager
def open_cursor(path: Path, end: int | None = None) -> Iterator[Cursor]:
    with path.open("rb") as file:
        yield Cursor(file, path.stat().st_size if end is None else end, path)


def _inflated(compression: str, packed: IO[bytes]) -> Iterator[bytes]:
    if compression not in _OPENERS:
        raise SonarError(f"compression {compression[:20]!r} is not read")
    with _OPENERS[compression](packed) as file:
        while block := file.read1(_BLOCK):
            yield block


def inflate(compression: str, data: bytes, size: int = MAX_RECORD) -> bytes:
    """Decompresses up to a cut or to damage. Whoever reads the result then finds it short."""
    whole = bytearray()
    try:
        for block in _inflated(compression, io.BytesIO(data)):
            whole += block
            if len(whole) > min(size, MAX_RECORD):
                break
    except _FAULTS as fault:
        if len(whole) == size and not isinstance(fault, EOFError):
            return b""  # Its checksum failed, so no part of it can be trusted.
    return bytes(whole)


def _up_to_damage(blocks: Iterator[bytes]) -> Iterator[bytes]:
    with suppress(*_FAULTS):
        yield from blocks


def inflate_file(source: Path, target: Path) -> None:
    with source.open("rb") as packed, target.open("wb") as file:
        file.writelines(_up_to_damage(_inflated("zstd", packed)))


def starts_with(path: Path, magic: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(len(magic)) == magic


class BoundedFile(io.BufferedReader):
    """A file for libraries, which would take as much memory as a damaged record claims."""

    def __init__(self, path: Path) -> None:
        super().__init__(io.FileIO(path))

    def read(self, size: int | None = -1) -> bytes:
        is_large = size is not None and size > io.DEFAULT_BUFFER_SIZE
        return super().read(min(size or 0, os.fstat(self.fileno()).st_size) if is_large else size)
