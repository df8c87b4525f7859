"""A ROS 1 bag that has lost its index, read from the start up to the cut."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from ..binary import MAX_RECORD, Cursor, CutShort, inflate, open_cursor, written_size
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
            details = _fields(cursor)
            name = _text(details, "type").replace("/", "/msg/")
            definition = _text(details, "message_definition")
            channels[connection] = Channel(_text(head, "topic"), name, definition, is_ros1=True)
        elif kind == _MESSAGE and connection in channels:
            time = head.get("time", b"")
            stamp = _number(time[:4]) * 10**9 + _number(time[4:8])
            yield Record(channels[connection], stamp, cursor.sized())
        elif kind in (None, _MESSAGE):
            raise CutShort(cursor.path)
        else:
            cursor.skip(*cursor.unpack("I"))


def scan_ros1(path: Path) -> Iterator[Record]:
    with open_cursor(path, written_size(path)) as cursor:
        cursor.skip(len(ROS1_MAGIC))
        yield from _records(cursor, {}, top=True)
    raise CutShort(path)  # It lost its index, if nothing else.
