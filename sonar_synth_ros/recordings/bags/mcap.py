"""Reads an MCAP file: through the mcap library while its index holds, and else by a scan.

The library stops at the first damage. The scan saves the whole messages of a chunk that is cut
short, and goes on after a damaged one.
"""

import zlib
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from mcap.reader import SeekingReader

from ...errors import SonarError
from ..binary import (
    MAX_RECORD,
    BoundedFile,
    Cursor,
    CutShort,
    Damaged,
    inflate,
    open_cursor,
    written_size,
)
from .channels import Channel, Record

MAGIC = b"\x89MCAP0\r\n"
_FOOTER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _CHUNK_INDEX = 2, 3, 4, 5, 6, 8
_FOOTER_SIZE = 29 + len(MAGIC)


def _channel(topic: str, kind: str, definition: str, encoding: str) -> Channel:
    kind = kind.replace("/", "/msg/") if kind.count("/") == 1 else kind
    return Channel(topic, kind, definition, is_ros1=encoding == "ros1")


def _indexed_channels(reader: SeekingReader) -> dict[int, tuple[Channel, int]]:
    """Returns each channel by its id, with its number of messages."""
    summary, channels = reader.get_summary(), {}
    if not (summary and summary.statistics):
        raise SonarError("the file has no index")
    if any(chunk.uncompressed_size > MAX_RECORD for chunk in summary.chunk_indexes):
        raise SonarError("a chunk is too large")
    for number, each in summary.channels.items():
        schema = summary.schemas[each.schema_id]
        channel = _channel(each.topic, schema.name, schema.data.decode(), each.message_encoding)
        channels[number] = channel, summary.statistics.channel_message_counts.get(number, 0)
    return channels


def count_messages(path: Path) -> Counter[Channel]:
    """Returns the number of messages of each channel, from the file's index."""
    with BoundedFile(path) as file:
        channels = _indexed_channels(SeekingReader(file)).values()
    return sum((Counter({channel: count}) for channel, count in channels), Counter())


def query_messages(path: Path, topics: Collection[str]) -> Iterator[Record]:
    """Yields the messages of these topics in the order of time, through the file's index."""
    with BoundedFile(path) as file:
        reader = SeekingReader(file, validate_crcs=True)
        channels = _indexed_channels(reader)
        for _, channel, message in reader.iter_messages(list(topics)):
            yield Record(channels[channel.id][0], message.log_time, message.data)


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
                self._channels[number] = _channel(topic, name, definition, body.text())
            elif kind == _CHUNK_INDEX:
                self.chunk_starts.add(*body.unpack("16xQ"))
            elif kind == _MESSAGE:
                number, time = body.unpack("H4xQ8x")
                if number not in self._channels:
                    raise CutShort(self._cursor.path)
                yield Record(self._channels[number], time, body.read(body.left))


def scan(path: Path) -> Iterator[Record]:
    end = written_size(path)
    with open_cursor(path, end) as cursor:
        if cursor.read(len(MAGIC)) != MAGIC:
            raise CutShort(path)
        scanner = _Scan(cursor)
        with suppress(CutShort):  # The summary at the end lists the channels and chunks.
            cursor.seek(end - _FOOTER_SIZE)
            kind, summary, magic = cursor.unpack("B8xQ12x8s")
            if (kind, magic) == (_FOOTER, MAGIC) and summary:
                next(scanner.records(summary), None)
        start, is_damaged = len(MAGIC), False
        while True:
            try:
                yield from scanner.records(start)
                break
            except CutShort:
                later = [
                    each for each in scanner.chunk_starts if each > max(start, scanner.record_start)
                ]
                if not later:
                    raise
                start, is_damaged = min(later), True
    if is_damaged:
        raise Damaged(path)
