"""One file of a bag: through its index while that holds, and else by a scan of what is whole."""

from __future__ import annotations

import io
import itertools
import os
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from rosbags import rosbag1
from rosbags.interfaces import Connection
from rosbags.rosbag2.storage_mcap import McapReader

from ...errors import SonarError
from ..binary import MAX_RECORD, CutShort, Damaged, starts_with
from ..database import SQLITE_MAGIC
from .channels import Channel, Record
from .mcap import MCAP_MAGIC, scan_mcap
from .ros1 import ROS1_MAGIC, scan_ros1
from .sqlite import count_messages, query_messages, scan_sqlite

_SCANNERS = {MCAP_MAGIC: scan_mcap, ROS1_MAGIC: scan_ros1, SQLITE_MAGIC: scan_sqlite}


class _BoundedFile(io.BufferedReader):
    def read(self, size: int | None = -1) -> bytes:
        is_large = size is not None and size > io.DEFAULT_BUFFER_SIZE
        return super().read(min(size or 0, os.fstat(self.fileno()).st_size) if is_large else size)


def _bounded(path: Path) -> Any:
    """A path for rosbags, which would take as much memory as a damaged record claims."""
    return SimpleNamespace(exists=path.exists, open=lambda _: _BoundedFile(io.FileIO(path)))


class Part:
    def __init__(self, path: Path, on_loss: Callable[[type[CutShort | Damaged]], None]) -> None:
        self._path, self._on_loss = path, on_loss
        self._magic = next((magic for magic in _SCANNERS if starts_with(path, magic)), b"")
        self._indexed = True
        try:
            self.counts = self._count()
        except Exception:  # A damaged index fails in every way that there is.
            self._indexed = False
            self.counts = Counter(record.channel for record in self._scan())

    def _channel(self, connection: Connection) -> Channel:
        is_ros1 = self._magic == ROS1_MAGIC
        return Channel(connection.topic, connection.msgtype, connection.msgdef.data, is_ros1)

    def _open(self) -> rosbag1.Reader | McapReader:
        path = _bounded(self._path)
        reader = rosbag1.Reader(path) if self._magic == ROS1_MAGIC else McapReader(path)
        reader.open()
        chunks = reader.chunks if isinstance(reader, McapReader) else []
        if any(max(each.compressed_size, each.uncompressed_size) > MAX_RECORD for each in chunks):
            reader.close()
            raise SonarError("a chunk is too large")
        return reader

    def _count(self) -> Counter[Channel]:
        if self._magic == SQLITE_MAGIC:
            return count_messages(self._path)
        reader, counts = self._open(), Counter[Channel]()
        for connection in reader.connections:
            counts[self._channel(connection)] += connection.msgcount
        reader.close()
        return counts

    def _look_up(self, topics: Collection[str]) -> Iterator[Record]:
        if self._magic == SQLITE_MAGIC:
            yield from query_messages(self._path, topics)
            return
        reader = self._open()
        try:
            wanted = [each for each in reader.connections if each.topic in topics]
            for connection, time, data in reader.messages(wanted):
                yield Record(self._channel(connection), time, data)
        finally:
            reader.close()

    def _scan(self) -> Iterator[Record]:
        try:
            if not self._magic:
                raise CutShort(self._path)
            yield from _SCANNERS[self._magic](self._path)
        except (CutShort, Damaged) as loss:
            self._on_loss(type(loss))

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        expected = sum(count for channel, count in self.counts.items() if channel.topic in topics)
        given = 0
        if self._indexed and expected:
            try:
                for record in self._look_up(topics):
                    yield record
                    given += 1
            except Exception:
                pass  # The scan takes over from here, and reports the damage when it gets there.
        if given < expected:
            wanted = (record for record in self._scan() if record.channel.topic in topics)
            yield from itertools.islice(wanted, given, None)
