"""An MCAP file that has lost its index, read from the start up to the cut."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from pathlib import Path

from ..binary import Cursor, CutShort, inflate, open_cursor, written_size
from .channels import Channel, Record

MCAP_MAGIC = b"\x89MCAP0\r\n"
_FOOTER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK = 2, 3, 4, 5, 6


def _chunk_records(cursor: Cursor, size: int) -> Iterator[tuple[int, Cursor]]:
    start = cursor.left
    whole_size, checksum = cursor.unpack("16xQI")
    compression, [length] = cursor.text(), cursor.unpack("Q")
    data = cursor.read_up_to(length)
    data = inflate(compression, data, whole_size) if compression else data
    if len(data) == whole_size and checksum not in (0, zlib.crc32(data)):
        raise CutShort(cursor.path)
    inside = cursor.over(data)
    while inside.left:
        kind, length = inside.unpack("BQ")
        yield kind, inside.over(inside.read(length))
    if len(data) < whole_size:
        raise CutShort(cursor.path)
    cursor.skip(size - (start - cursor.left))


def _records(cursor: Cursor) -> Iterator[tuple[int, Cursor]]:
    while (head := cursor.unpack("BQ"))[0] != _FOOTER:
        kind, size = head
        if kind == _CHUNK:
            yield from _chunk_records(cursor, size)
        elif kind in (_SCHEMA, _CHANNEL, _MESSAGE):
            yield kind, cursor.over(cursor.read(size))
        elif kind:
            cursor.skip(size)
        else:
            raise CutShort(cursor.path)


def scan_mcap(path: Path) -> Iterator[Record]:
    schemas: dict[int, tuple[str, str]] = {}
    channels: dict[int, Channel] = {}
    with open_cursor(path, written_size(path)) as cursor:
        cursor.skip(len(MCAP_MAGIC))
        for kind, body in _records(cursor):
            if kind == _SCHEMA:
                [number], name, _ = body.unpack("H"), body.text(), body.text()
                schemas[number] = name, body.text()
            elif kind == _CHANNEL:
                number, schema = body.unpack("HH")
                channels[number] = Channel(body.text(), *schemas.get(schema, ("", "")))
            elif kind == _MESSAGE:
                number, time = body.unpack("H4xQ8x")
                if number not in channels:
                    raise CutShort(path)
                yield Record(channels[number], time, body.read(body.left))
