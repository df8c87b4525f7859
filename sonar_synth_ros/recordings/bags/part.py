"""One file of a bag: through its index while that holds, and else by a scan of what is whole."""

import itertools
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

from ..binary import CutShort, Damaged, starts_with
from ..database import SQLITE_MAGIC
from . import mcap, ros1, sqlite
from .channels import Record

# By the bytes that a file starts with. Each module has `count_messages` and `query_messages`, which
# use the file's index, and `scan`, which needs none.
_STORAGES: dict[bytes, Any] = {mcap.MAGIC: mcap, ros1.MAGIC: ros1, SQLITE_MAGIC: sqlite}


class Part:
    def __init__(self, path: Path, on_loss: Callable[[type[CutShort | Damaged]], None]) -> None:
        self._path, self._on_loss = path, on_loss
        magic = next((each for each in _STORAGES if starts_with(path, each)), b"")
        self._storage = _STORAGES.get(magic, mcap)  # Any other file is damaged from its start.
        self._indexed = True
        try:
            self.counts = self._storage.count_messages(path)
        except Exception:  # A damaged index fails in every way that there is.
            self._indexed = False
            self.counts = Counter(record.channel for record in self._scan())

    def _scan(self) -> Iterator[Record]:
        try:
            yield from self._storage.scan(self._path)
        except (CutShort, Damaged) as loss:
            self._on_loss(type(loss))

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        expected = sum(count for channel, count in self.counts.items() if channel.topic in topics)
        given = 0
        if self._indexed and expected:
            try:
                for record in self._storage.query_messages(self._path, topics):
                    yield record
                    given += 1
            except Exception:
                pass  # The scan takes over from here, and reports the damage when it gets there.
        if given < expected:
            wanted = (record for record in self._scan() if record.channel.topic in topics)
            yield from itertools.islice(wanted, given, None)
