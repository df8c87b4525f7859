"""Reads an MCAP file: through the mcap library if its index is intact, and otherwise by a scan.

The library stops at the first damage. The scan recovers the whole messages of a truncated chunk,
and resumes after a damaged one.
"""

import zlib
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from mcap.reader import SeekingReader

from ...errors import SonarError
from ..binary import MAX_RECORD, BoundedFile, Cursor, CutShort, Damaged, decompress, open_cursor
from .channels import Channel, Record

MAGIC = b"\x89MCAP0\r\n"
# The opcodes of records. MCAP defines those from 1 to 15, and leaves those from 128 to its users.
_FOOTER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _CHUNK_INDEX = 2, 3, 4, 5, 6, 8
# A file ends with the footer's opcode and length (9 bytes), the footer's body, and the magic.
_FOOTER_BODY_SIZE = 20
_FOOTER_SIZE = 9 + _FOOTER_BODY_SIZE + len(MAGIC)


def _channel(topic: str, name: str, definition: str, encoding: str) -> Channel:
    name = name.replace("/", "/msg/") if name.count("/") == 1 else name
    return Channel(topic, name, definition, is_ros1=encoding == "ros1")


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
    """Yields the messages of these topics in time order, through the file's index."""
    with BoundedFile(path) as file:
        reader = SeekingReader(file, validate_crcs=True)
        channels = _indexed_channels(reader)
        for _, channel, message in reader.iter_messages(list(topics)):
            yield Record(channels[channel.id][0], message.log_time, message.data)


def _chunk_records(cursor: Cursor, size: int) -> Iterator[tuple[int, Cursor]]:
    """Yields the opcode and body of each record in the chunk of `size` bytes at the cursor.

    A chunk that the file's end truncates gives its whole records, and a damaged one gives none.
    Both then raise `CutShort`.
    """
    start = cursor.remaining
    raw_size, checksum = cursor.unpack("16xQI")
    compression, [length] = cursor.read_string(), cursor.unpack("Q")
    if compression not in ("", "zstd", "lz4"):
        raise CutShort(cursor.path)
    data = cursor.read_up_to(length)
    data = decompress(compression, data, raw_size) if compression else data
    is_whole = len(data) == raw_size
    is_corrupt = is_whole and checksum not in (0, zlib.crc32(data))
    is_short_mid_file = not is_whole and cursor.remaining > 0
    if is_corrupt or is_short_mid_file:
        raise CutShort(cursor.path)
    inside = cursor.sub_cursor(data)
    while inside.remaining:
        opcode, length = inside.unpack("BQ")
        if not opcode:
            raise CutShort(cursor.path)
        yield opcode, inside.sub_cursor(inside.read(length))
    if not is_whole:
        raise CutShort(cursor.path)
    cursor.skip(size - (start - cursor.remaining))


class _Scanner:
    """Reads a file's records in sequence, and remembers the schemas, channels and chunks."""

    def __init__(self, cursor: Cursor) -> None:
        self._cursor = cursor
        self._schemas: dict[int, tuple[str, str]] = {}
        self._channels: dict[int, Channel] = {}
        self.record_start = 0
        self.chunk_starts: set[int] = set()
        """The offsets at which reading can resume after damage."""

    def _raw_records(self) -> Iterator[tuple[int, Cursor]]:
        """Yields the opcode and body of each record that is used, in or out of a chunk."""
        cursor = self._cursor
        while True:
            self.record_start = cursor.position
            opcode, size = cursor.unpack("BQ")
            if opcode == _FOOTER and size == _FOOTER_BODY_SIZE:
                return
            if opcode == _CHUNK:
                if size < cursor.remaining:
                    self.chunk_starts.add(cursor.position + size)
                yield from _chunk_records(cursor, size)
            elif opcode in (_SCHEMA, _CHANNEL, _MESSAGE, _CHUNK_INDEX):
                yield opcode, cursor.sub_cursor(cursor.read(size))
            elif 0 < opcode < 16 or opcode > 127:
                cursor.skip(size)
            else:
                raise CutShort(cursor.path)

    def records(self, start: int) -> Iterator[Record]:
        """Yields the messages from offset `start` to the footer. Damage raises `CutShort`."""
        self._cursor.seek(start)
        for opcode, body in self._raw_records():
            if opcode == _SCHEMA:
                [number], name, _ = body.unpack("H"), body.read_string(), body.read_string()
                self._schemas[number] = name, body.read_string()
            elif opcode == _CHANNEL:
                (number, schema), topic = body.unpack("HH"), body.read_string()
                name, definition = self._schemas.get(schema, ("", ""))
                self._channels[number] = _channel(topic, name, definition, body.read_string())
            elif opcode == _CHUNK_INDEX:
                self.chunk_starts.add(*body.unpack("16xQ"))
            elif opcode == _MESSAGE:
                number, time = body.unpack("H4xQ8x")
                if number not in self._channels:
                    raise CutShort(self._cursor.path)
                yield Record(self._channels[number], time, body.read(body.remaining))


def scan(path: Path) -> Iterator[Record]:
    """Yields every readable message in file order, with or without an index.

    At the end it raises `CutShort` if the file's end is lost, or `Damaged` if a chunk was skipped.
    """
    with open_cursor(path, trim_zeros=True) as cursor:
        end = cursor.remaining
        if cursor.read(len(MAGIC)) != MAGIC:
            raise CutShort(path)
        scanner = _Scanner(cursor)
        with suppress(CutShort):  # The summary at the end lists the channels and chunks.
            cursor.seek(end - _FOOTER_SIZE)
            opcode, summary, magic = cursor.unpack("B8xQ12x8s")
            if (opcode, magic) == (_FOOTER, MAGIC) and summary:
                next(scanner.records(summary), None)
        start, is_damaged = len(MAGIC), False
        while True:
            try:
                yield from scanner.records(start)
                break
            except CutShort:
                failed_at = max(start, scanner.record_start)
                later = [offset for offset in scanner.chunk_starts if offset > failed_at]
                if not later:
                    raise
                start, is_damaged = min(later), True
    if is_damaged:
        raise Damaged(path)
