"""Reads a ROS 1 bag: through rosbags if its index is intact, and otherwise chunk by chunk."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from rosbags import rosbag1
from rosbags.interfaces import Connection

from ...errors import SonarError
from ..binary import MAX_RECORD, BoundedFile, Cursor, CutShort, Damaged, decompress, open_cursor
from .channels import Channel, Record

MAGIC = b"#ROSBAG V2.0\n"
# The opcodes of records.
_MESSAGE, _CHUNK, _CONNECTION = b"\x02", b"\x05", b"\x07"

Fields = dict[str, bytes]


def _indexed_reader(path: Path) -> rosbag1.Reader:
    bounded: Any = SimpleNamespace(exists=path.exists, open=lambda _: BoundedFile(path))
    return rosbag1.Reader(bounded)


def _channel_of(connection: Connection) -> Channel:
    return Channel(connection.topic, connection.msgtype, connection.msgdef.data, is_ros1=True)


def count_messages(path: Path) -> Counter[Channel]:
    """Returns the number of messages of each channel, from the bag's index."""
    with _indexed_reader(path) as reader:
        counts = (Counter({_channel_of(each): each.msgcount}) for each in reader.connections)
        return sum(counts, Counter())


def query_messages(path: Path, topics: Collection[str]) -> Iterator[Record]:
    """Yields the messages of these topics in time order, through the bag's index."""
    with _indexed_reader(path) as reader:
        wanted = [each for each in reader.connections if each.topic in topics]
        for connection, time, data in reader.messages(wanted):
            yield Record(_channel_of(connection), time, data)


def _fields(cursor: Cursor) -> Fields:
    """Reads a length-prefixed block of `name=value` fields, such as a record's header."""
    inside, fields = cursor.sub_cursor(cursor.read_prefixed()), {}
    while inside.remaining:
        name, _, value = inside.read_prefixed().partition(b"=")
        fields[name.decode(errors="replace")] = value
    return fields


def _text(fields: Fields, name: str) -> str:
    return fields.get(name, b"").decode(errors="replace")


def _number(value: bytes) -> int:
    return int.from_bytes(value, "little")


def _channel(head: Fields, details: Fields) -> Channel:
    name = _text(details, "type").replace("/", "/msg/")
    return Channel(_text(head, "topic"), name, _text(details, "message_definition"), is_ros1=True)


def _records(cursor: Cursor, channels: dict[bytes, Channel], top: bool) -> Iterator[Record]:
    """Yields the messages up to the cursor's end, and adds each connection to `channels`.

    `top` is false within a compressed chunk, where no other chunk may start.
    """
    while cursor.remaining:
        head = _fields(cursor)
        opcode, connection = head.get("op"), head.get("conn", b"")
        if opcode == _CHUNK and top:
            [size], compression = cursor.unpack("I"), _text(head, "compression")
            if compression != "none":  # Otherwise its records follow as they are.
                # A chunk's sizes stay 0 until it is finished.
                raw_size = _number(head.get("size", b"")) or MAX_RECORD
                data = decompress(compression, cursor.read_up_to(size or MAX_RECORD), raw_size)
                yield from _records(cursor.sub_cursor(data), channels, top=False)
                if len(data) < raw_size:
                    raise CutShort(cursor.path)
        elif opcode == _CONNECTION:
            channels[connection] = _channel(head, _fields(cursor))
        elif opcode == _MESSAGE and connection in channels:
            time = head.get("time", b"")
            stamp = _number(time[:4]) * 10**9 + _number(time[4:8])
            yield Record(channels[connection], stamp, cursor.read_prefixed())
        elif opcode in (None, _MESSAGE):
            raise CutShort(cursor.path)
        else:
            cursor.skip(*cursor.unpack("I"))


def _read_index(cursor: Cursor, channels: dict[bytes, Channel]) -> list[int]:
    """Fills in the channels from the index at the bag's end, and returns the chunks' offsets."""
    starts: list[int] = []
    with suppress(CutShort):
        cursor.seek(_number(_fields(cursor).get("index_pos", b"")) or -1)
        while cursor.remaining:
            head = _fields(cursor)
            if head.get("op") == _CONNECTION:
                channels[head.get("conn", b"")] = _channel(head, _fields(cursor))
            else:
                starts.append(_number(head.get("chunk_pos", b"")))
                cursor.read_prefixed()
    return sorted(starts)


def scan(path: Path) -> Iterator[Record]:
    """Yields every readable message of a bag whose index rosbags could not use.

    At the end it raises `CutShort` if the index is lost, and otherwise `Damaged`.
    """
    channels: dict[bytes, Channel] = {}
    with open_cursor(path, trim_zeros=True) as cursor:
        cursor.skip(len(MAGIC))
        starts = _read_index(cursor, channels)
        if not starts:
            cursor.seek(len(MAGIC))
            yield from _records(cursor, channels, top=True)
            raise CutShort(path)  # The bag has lost at least its index.
        for start in starts:
            with suppress(SonarError):  # Each chunk is read whole, or not at all.
                yield from list(_indexed_chunk(cursor, start, channels))
    raise Damaged(path)


def _indexed_chunk(cursor: Cursor, start: int, channels: dict[bytes, Channel]) -> Iterator[Record]:
    """Returns the messages of the chunk at this offset."""
    cursor.seek(start)
    cursor.read_prefixed()
    size = cursor.unpack("I")[0] + cursor.position - start
    cursor.seek(start)
    return _records(cursor.sub_cursor(cursor.read(size)), channels, top=True)
