"""Reads rosbag2's SQLite files.

A truncated one is read page by page, since its B-tree is broken.
"""

import struct
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import IO

from ..binary import MAX_RECORD, CutShort, open_cursor
from ..database import open_database
from .channels import Channel, Record

# The numbers in this module come from SQLite's file format. This is a table leaf's page type.
_TABLE_LEAF = 13
# The bytes of an integer, by its serial type. Types 8 and 9 are the constants 0 and 1.
_INTEGER_SIZES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8, 8: 0, 9: 0}
# Even serial types from this one upward are blobs.
_FIRST_BLOB_TYPE = 12


def _channels(path: Path) -> dict[int, Channel]:
    with open_database(path) as database:
        definitions = {}
        query = "SELECT 1 FROM sqlite_master WHERE name = 'message_definitions'"
        if database.execute(query).fetchone():
            query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
            definitions = dict(database.execute(query))
        return {
            number: Channel(str(topic), str(kind), str(definitions.get(kind) or ""))
            for number, topic, kind in database.execute("SELECT id, name, type FROM topics")
        }


def _page_size(path: Path) -> int:
    with open_cursor(path) as cursor:
        size = int.from_bytes(cursor.read(18)[16:], "big")
    if size == 1:
        return 2**16
    if size < 512:
        raise CutShort(path)
    return size


def count_messages(path: Path) -> Counter[Channel]:
    """Returns the number of messages of each channel. A truncated file raises `CutShort`."""
    with open_cursor(path) as cursor:
        size, pages = cursor.remaining, int.from_bytes(cursor.read(32)[28:], "big")
    if size != pages * _page_size(path):
        raise CutShort(path)
    channels, counts = _channels(path), Counter[Channel]()
    with open_database(path) as database:
        query = "SELECT topic_id, count(*) FROM messages GROUP BY topic_id"
        for number, count in database.execute(query):
            counts[channels[number]] += count
    return counts


def query_messages(path: Path, topics: Collection[str]) -> Iterator[Record]:
    """Yields the messages of these topics in time order, through SQLite."""
    channels = {number: each for number, each in _channels(path).items() if each.topic in topics}
    numbers = ",".join("?" * len(channels))
    query = f"SELECT topic_id, timestamp, data FROM messages WHERE topic_id IN ({numbers})"
    with open_database(path) as database:
        for number, time, data in database.execute(f"{query} ORDER BY timestamp", list(channels)):
            if not (isinstance(time, int) and isinstance(data, bytes)):
                raise CutShort(path)
            yield Record(channels[number], time, data)


def _varint(data: bytes, at: int) -> tuple[int, int]:
    """Returns the variable-length integer at this offset, and the offset after it."""
    number = 0
    for end, byte in enumerate(data[at : at + 9], at + 1):
        number = number << 7 | byte & 127
        if byte < 128:
            return number, end
    return 0, len(data)


def _row(file: IO[bytes], page: bytes, at: int, file_size: int) -> bytes:
    """Returns a cell's payload with its overflow pages, or no bytes if one of them is lost."""
    size, at = _varint(page, at)
    _, at = _varint(page, at)
    # SQLite's file format defines how many bytes of the payload the leaf itself holds.
    most, least = len(page) - 35, (len(page) - 12) * 32 // 255 - 23
    local = size if size <= most else least + (size - least) % (len(page) - 4)
    local = local if local <= most else least
    row, link = bytearray(page[at : at + local]), page[at + local : at + local + 4]
    while len(row) < size <= min(file_size, MAX_RECORD):
        number = int.from_bytes(link, "big")
        if not number:
            return b""
        file.seek((number - 1) * len(page))
        link, content = file.read(4), file.read(len(page) - 4)
        row += content
    return bytes(row[:size]) if len(row) >= size else b""


def _message(row: bytes) -> tuple[int, int, bytes] | None:
    """Returns a row's topic id, time and data, or None if it is not a row of `messages`."""
    if not row:
        return None
    at, types = 1, []
    while at < min(row[0], len(row)):
        serial_type, at = _varint(row, at)
        types.append(serial_type)
    # The columns are the row id, which is stored as NULL, two integers and a blob.
    if len(types) != 4 or types[0] or types[3] < _FIRST_BLOB_TYPE or types[3] % 2:
        return None
    numbers = []
    for serial_type in types[1:3]:
        if serial_type not in _INTEGER_SIZES:
            return None
        end = at + _INTEGER_SIZES[serial_type]
        numbers.append(int.from_bytes(row[at:end], "big") if end > at else serial_type - 8)
        at = end
    return numbers[0], numbers[1], row[at:]


def scan(path: Path) -> Iterator[Record]:
    """Yields the messages in every intact leaf page, by row id, and then raises `CutShort`."""
    channels, page_size, file_size = _channels(path), _page_size(path), path.stat().st_size
    with path.open("rb") as file:

        def read_page(number: int) -> bytes:
            file.seek(number * page_size)
            return file.read(page_size)

        def cells(page: bytes) -> tuple[int, ...]:
            count = int.from_bytes(page[3:5], "big") if page[0] == _TABLE_LEAF else 0
            return struct.unpack_from(f">{count}H", page, 8) if 8 + 2 * count < page_size else ()

        leaves = []
        for number in range(1, file_size // page_size):
            if offsets := cells(page := read_page(number)):
                first_row_id, _ = _varint(page, _varint(page, offsets[0])[1])
                leaves.append((first_row_id, number))
        for _, number in sorted(leaves):
            for at in cells(page := read_page(number)):
                found = _message(_row(file, page, at, file_size))
                if found and found[0] in channels:
                    yield Record(channels[found[0]], *found[1:])
    raise CutShort(path)
