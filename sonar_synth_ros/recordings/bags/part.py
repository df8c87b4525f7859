"""Reads one file of a bag: through its index if that is intact, and otherwise by a scan."""

import itertools
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..binary import CutShort, Damaged, starts_with
from ..database import SQLITE_MAGIC
from . import mcap, ros1, sqlite
from .channels import Record

# The storage formats, by the bytes that a file starts with. Each module has `count_messages` and
# `query_messages`, which use the file's index, and `scan`, which needs none.
_STORAGES: dict[bytes, Any] = {mcap.MAGIC: mcap, ros1.MAGIC: ros1, SQLITE_MAGIC: sqlite}


class Part:
    """One storage file of a bag.

    `counts` holds the number of messages of each channel. `on_loss` is called with the error's
    class when a scan finds the file truncated or damaged.
    """

    def __init__(self, path: Path, on_loss: Callable[[type[CutShort | Damaged]], None]) -> None:
        self._path, self._on_loss = path, on_loss
        magic = next((each for each in _STORAGES if starts_with(path, each)), b"")
        self._storage = _STORAGES.get(magic, mcap)  # Any other file is damaged from its start.
        self._indexed = True
        try:
            self.counts = self._storage.count_messages(path)
        except Exception:  # A damaged index can raise any kind of exception.
            self._indexed = False
            self.counts = Counter(record.channel for record in self._scan())

    def _scan(self) -> Iterator[Record]:
        try:
            yield from self._storage.scan(self._path)
        except (CutShort, Damaged) as loss:
            self._on_loss(type(loss))

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        """Yields the readable messages of these topics."""
        expected = sum(count for channel, count in self.counts.items() if channel.topic in topics)
        yielded = 0
        if self._indexed and expected:
            # After a failure the scan takes over, and reports the damage when it gets there.
            with suppress(Exception):
                for record in self._storage.query_messages(self._path, topics):
                    yield record
                    yielded += 1
        if yielded < expected:
            wanted = (record for record in self._scan() if record.channel.topic in topics)
            yield from itertools.islice(wanted, yielded, None)
