"""Reads a ROS 1 bag: through rosbags while its index holds, and else chunk by chunk."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from rosbags import rosbag1
from rosbags.interfaces import Connection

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

MAGIC = b"#ROSBAG V2.0\n"
_MESSAGE, _CHUNK, _CONNECTION = b"\x02", b"\x05", b"\x07"

Fields = dict[str, bytes]


def _indexed(path: Path) -> rosbag1.Reader:
    bounded: Any = SimpleNamespace(exists=path.exists, open=lambda _: BoundedFile(path))
    return rosbag1.Reader(bounded)


def _channel_of(connection: Connection) -> Channel:
    return Channel(connection.topic, connection.msgtype, connection.msgdef.data, is_ros1=True)


def count_messages(path: Path) -> Counter[Channel]:
    """Returns the number of messages of each channel, from the bag's index."""
    with _indexed(path) as reader:
        counts = (Counter({_channel_of(each): each.msgcount}) for each in reader.connections)
        return sum(counts, Counter())


def query_messages(path: Path, topics: Collection[str]) -> Iterator[Record]:
    """Yields the messages of these topics in the order of time, through the bag's index."""
    with _indexed(path) as reader:
        wanted = [each for each in reader.connections if each.topic in topics]
        for connection, time, data in reader.messages(wanted):
            yield Record(_channel_of(connection), time, data)


def _fields(cursor: Cursor) -> Fields:
    inside, fields = cursor.over(cursor.sized()), {}
    while inside.left:
        name, _, value = inside.sized().partition(b"=")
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
    while cursor.left:
        head = _fields(cursor)
        kind, connection = head.get("op"), head.get("conn", b"")
        if kind == _CHUNK and top:
            [size], compression = cursor.unpack("I"), _text(head, "compression")
            if compression != "none":  # Otherwise its records follow as they are.
                # A chunk's sizes stay 0 until it is finished.
                whole_size = _number(head.get("size", b"")) or MAX_RECORD
                data = inflate(compression, cursor.read_up_to(size or MAX_RECORD), whole_size)
                yield from _records(cursor.over(data), channels, top=False)
                if len(data) < whole_size:
                    raise CutShort(cursor.path)
        elif kind == _CONNECTION:
            channels[connection] = _channel(head, _fields(cursor))
        elif kind == _MESSAGE and connection in channels:
            time = head.get("time", b"")
            stamp = _number(time[:4]) * 10**9 + _number(time[4:8])
            yield Record(channels[connection], stamp, cursor.sized())
        elif kind in (None, _MESSAGE):
            raise CutShort(cursor.path)
        else:
            cursor.skip(*cursor.unpack("I"))


def _index(cursor: Cursor, channels: dict[bytes, Channel]) -> list[int]:
    """Fills in the channels from the index at the bag's end, and returns where its chunks start."""
    starts: list[int] = []
    with suppress(CutShort):
        cursor.seek(_number(_fields(cursor).get("index_pos", b"")) or -1)
        while cursor.left:
            head = _fields(cursor)
            if head.get("op") == _CONNECTION:
                channels[head.get("conn", b"")] = _channel(head, _fields(cursor))
            else:
                starts.append(_number(head.get("chunk_pos", b"")))
                cursor.sized()
    return sorted(starts)


def scan(path: Path) -> Iterator[Record]:
    channels: dict[bytes, Channel] = {}
    with open_cursor(path, written_size(path)) as cursor:
        cursor.skip(len(MAGIC))
        starts = _index(cursor, channels)
        if not starts:
            cursor.seek(len(MAGIC))
            yield from _records(cursor, channels, top=True)
            raise CutShort(path)  # It lost its index, if nothing else.
        for start in starts:
            with suppress(SonarError):  # Each chunk is read whole, or not at all.
                yield from list(_indexed_chunk(cursor, start, channels))
    raise Damaged(path)


def _indexed_chunk(cursor: Cursor, start: int, channels: dict[bytes, Channel]) -> Iterator[Record]:
    cursor.seek(start)
    cursor.sized()
    size = cursor.unpack("I")[0] + cursor.position - start
    cursor.seek(start)
    return _records(cursor.over(cursor.read(size)), channels, top=True)
