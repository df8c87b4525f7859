"""An MCAP file that is damaged or of ROS 1, read from the start with whatever index it has."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..binary import Cursor, CutShort, Damaged, inflate, open_cursor, written_size
from .channels import Channel, Record

MCAP_MAGIC = b"\x89MCAP0\r\n"
_FOOTER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _CHUNK_INDEX = 2, 3, 4, 5, 6, 8
_FOOTER_SIZE = 29 + len(MCAP_MAGIC)


def _chunk_records(cursor: Cursor, size: int) -> Iterator[tuple[int, Cursor]]:
    """A chunk that the file's end cuts gives what is whole. One that is damaged gives nothing."""
    start = cursor.left
    whole_size, checksum = cursor.unpack("16xQI")
    compression, [length] = cursor.text(), cursor.unpack("Q")
    if compression not in ("", "zstd", "lz4"):
        raise CutShort(cursor.path)
    data = cursor.read_up_to(length)
    data = inflate(compression, data, whole_size) if compression else data
    is_whole = len(data) == whole_size
    is_corrupt = is_whole and checksum not in (0, zlib.crc32(data))
    is_short_mid_file = not is_whole and cursor.left > 0
    if is_corrupt or is_short_mid_file:
        raise CutShort(cursor.path)
    inside = cursor.over(data)
    while inside.left:
        kind, length = inside.unpack("BQ")
        if not kind:
            raise CutShort(cursor.path)
        yield kind, inside.over(inside.read(length))
    if not is_whole:
        raise CutShort(cursor.path)
    cursor.skip(size - (start - cursor.left))


class _Scan:
    def __init__(self, cursor: Cursor) -> None:
        self._cursor = cursor
        self._schemas: dict[int, tuple[str, str]] = {}
        self._channels: dict[int, Channel] = {}
        self.record_start = 0
        self.chunk_starts: set[int] = set()
        """Where reading can go on after damage."""

    def _parts(self) -> Iterator[tuple[int, Cursor]]:
        cursor = self._cursor
        while True:
            self.record_start = cursor.position
            kind, size = cursor.unpack("BQ")
            if kind == _FOOTER and size == 20:
                return
            if kind == _CHUNK:
                if size < cursor.left:
                    self.chunk_starts.add(cursor.position + size)
                yield from _chunk_records(cursor, size)
            elif kind in (_SCHEMA, _CHANNEL, _MESSAGE, _CHUNK_INDEX):
                yield kind, cursor.over(cursor.read(size))
            elif 0 < kind < 16 or kind > 127:
                cursor.skip(size)
            else:
                raise CutShort(cursor.path)

    def records(self, start: int) -> Iterator[Record]:
        self._cursor.seek(start)
        for kind, body in self._parts():
            if kind == _SCHEMA:
                [number], name, _ = body.unpack("H"), body.text(), body.text()
                self._schemas[number] = name, body.text()
            elif kind == _CHANNEL:
                (number, schema), topic = body.unpack("HH"), body.text()
                name, definition = self._schemas.get(schema, ("", ""))
                is_ros1 = body.text() == "ros1"
                name = name.replace("/", "/msg/") if name.count("/") == 1 else name
                self._channels[number] = Channel(topic, name, definition, is_ros1)
            elif kind == _CHUNK_INDEX:
                self.chunk_starts.add(*body.unpack("16xQ"))
            elif kind == _MESSAGE:
                number, time = body.unpack("H4xQ8x")
                if number not in self._channels:
                    raise CutShort(self._cursor.path)
                yield Record(self._channels[number], time, body.read(body.left))


def scan_mcap(path: Path) -> Iterator[Record]:
    end = written_size(path)
    with open_cursor(path, end) as cursor:
        scan = _Scan(cursor)
        with suppress(CutShort):  # The summary at the end lists the channels and chunks.
            cursor.seek(end - _FOOTER_SIZE)
            kind, summary, magic = cursor.unpack("B8xQ12x8s")
            if (kind, magic) == (_FOOTER, MCAP_MAGIC) and summary:
                next(scan.records(summary), None)
        start, is_damaged = len(MCAP_MAGIC), False
        while True:
            try:
                yield from scan.records(start)
                break
            except CutShort:
                later = [each for each in scan.chunk_starts if each > max(start, scan.record_start)]
                if not later:
                    raise
                start, is_damaged = min(later), True
    if is_damaged:
        raise Damaged(path)
