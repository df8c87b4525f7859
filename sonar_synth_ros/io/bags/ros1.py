"""A ROS 1 bag that is damaged: read chunk by chunk, or with no index up to the cut."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ...errors import SonarError
from ..binary import MAX_RECORD, Cursor, CutShort, Damaged, inflate, open_cursor, written_size
from .channels import Channel, Record

ROS1_MAGIC = b"#ROSBAG V2.0\n"
_MESSAGE, _CHUNK, _CONNECTION = b"\x02", b"\x05", b"\x07"

Fields = dict[str, bytes]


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


def scan_ros1(path: Path) -> Iterator[Record]:
    channels: dict[bytes, Channel] = {}
    with open_cursor(path, written_size(path)) as cursor:
        cursor.skip(len(ROS1_MAGIC))
        starts = _index(cursor, channels)
        if not starts:
            cursor.seek(len(ROS1_MAGIC))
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
