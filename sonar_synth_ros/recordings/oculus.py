"""Reads Oculus logs: raw packet captures, and both the binary and the SQLite `.oculus` file."""

import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ..errors import SonarError
from ..messages.decode.oculus import HEADER, MAGIC, decode_packet, is_ping
from ..settings.options import GeometryOptions
from ..sonar import Frame
from .binary import MAX_RECORD, Cursor, CutShort, open_cursor, starts_with
from .database import SQLITE_MAGIC, open_database
from .log_records import whole_records
from .recording import Reader, nanoseconds

LOG_MAGIC = (0x11223344).to_bytes(4, "little")
# The magic number and header size of an item in a log, and the type of an item that holds a packet.
_ITEM_MAGIC, _ITEM_SIZE, _SONAR_ITEM = 0xAABBCCDD, 40, 10
_MAX_MESSAGE_ID = 0xFF

Packets = Iterator[tuple[float | None, bytes]]
"""The sonar's packets, each after its time in seconds, or None if the file has no times."""


def _packet(cursor: Cursor) -> tuple[None, bytes]:
    header = cursor.read(HEADER.size)
    magic, message_id, _, size = HEADER.unpack(header)
    if magic != MAGIC or message_id > _MAX_MESSAGE_ID:
        raise CutShort(cursor.path)
    return None, header + cursor.read(size)


def _capture_packets(path: Path) -> Packets:
    with open_cursor(path) as cursor:
        yield from whole_records(cursor, _packet, MAGIC)


def _decompressed(payload: bytes) -> bytes:
    """Undoes Qt's compression, a size and then a zlib stream. Damage gives no bytes."""
    try:
        return zlib.decompressobj().decompress(payload[4:], MAX_RECORD)
    except zlib.error:
        return b""


def _item(cursor: Cursor) -> tuple[float | None, bytes]:
    """Reads a log item's time and packet. An item that is not the sonar's gives no bytes."""
    magic, size, item_type, time, is_compressed, length = cursor.unpack("IIH6xdH6xI4x")
    if (magic, size) != (_ITEM_MAGIC, _ITEM_SIZE):
        raise CutShort(cursor.path)
    if item_type != _SONAR_ITEM:
        cursor.skip(length)
        return None, b""
    payload = cursor.read(length)
    packet = _decompressed(payload) if is_compressed else payload
    if not packet.startswith(MAGIC):
        raise CutShort(cursor.path)
    return time, packet


def _log_packets(path: Path) -> Packets:
    with open_cursor(path) as cursor:
        header_size, encryption = cursor.unpack("4xI18xH")
        if encryption:
            raise SonarError(f"{path} is encrypted")
        cursor.skip(header_size - cursor.position)
        yield from whole_records(cursor, _item, _ITEM_MAGIC.to_bytes(4, "little"))


def _database_packets(path: Path) -> Packets:
    with open_database(path) as database:
        rows = "SELECT timestamp / 1000.0, payload FROM data WHERE typeof(payload) = 'blob'"
        yield from database.execute(f"{rows} ORDER BY rowid")


def _read(path: Path, options: GeometryOptions, _stream: str | None) -> Iterator[Frame]:
    if starts_with(path, SQLITE_MAGIC):
        packets = _database_packets(path)
    else:
        packets = _log_packets(path) if starts_with(path, LOG_MAGIC) else _capture_packets(path)
    pings = ((time, packet) for time, packet in packets if is_ping(packet))
    for index, (time, packet) in enumerate(pings):
        yield Frame.read(index, partial(decode_packet, packet, options), stamp=nanoseconds(time))


LOG_READER = Reader((".oculus",), _read)
CAPTURE_READER = Reader((".raw",), _read, (LOG_MAGIC, MAGIC))
