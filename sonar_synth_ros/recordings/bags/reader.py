"""A bag of one or many files. Its `metadata.yaml` is not needed, since a power loss leaves none."""

import heapq
import itertools
import re
import shutil
import sqlite3
import tempfile
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, suppress
from functools import cached_property, partial
from pathlib import Path

from ...errors import SonarError
from ...messages.definitions import TRANSFORMS
from ...messages.topics import is_latched
from ...system.paths import files_in
from ..binary import CutShort, Damaged, inflate_file
from .channels import Channel, Record
from .part import Part

_SUFFIXES = (".mcap", ".db3", ".bag", ".active", ".zstd")
_METADATA = "metadata.yaml"
# Former names of types whose fields did not change.
_SAME_TYPES = {"tf/msg/tfMessage": TRANSFORMS}


def _is_packed(path: Path) -> bool:
    return path.suffix.lower() == ".zstd"


def bag_files(source: Path) -> list[Path]:
    """In order; none if the source is no bag."""
    if source.is_file() and source.name != _METADATA:
        return [source] if source.suffix.lower() in _SUFFIXES else []
    files = files_in(source.parent if source.is_file() else source, _SUFFIXES)
    # A file that was being compressed lies beside its unfinished copy.
    return [path for path in files if not (_is_packed(path) and path.with_suffix("") in files)]


class Bag:
    def __init__(self, source: Path, note: Callable[[str], None]) -> None:
        """`note` is told of what is cut short or missing."""
        self.path = source
        files = bag_files(source)
        if files != [source]:
            self._check_complete(files, note)

        def tell(path: Path, loss: type[CutShort | Damaged]) -> None:
            note(str(loss(path)))

        self._parts = [Part(self._readable(path), partial(tell, path)) for path in files]
        self.counts = sum((part.counts for part in self._parts), Counter[Channel]())
        if not self.counts:
            raise SonarError(f"{source} holds no whole message, or is not a bag")
        self.topics = {each.topic: _SAME_TYPES.get(each.kind, each.kind) for each in self.counts}

    @staticmethod
    def _check_complete(files: list[Path], note: Callable[[str], None]) -> None:
        folder = files[0].parent
        if (folder / _METADATA).is_file():
            text = (folder / _METADATA).read_text(errors="replace")
            listed = re.findall(r"([^\s/'\"]+\.(?:mcap|db3))", text)
            present = " ".join(path.name for path in files)
            for name in (name for name in listed if name not in present):
                note(f"{folder} lacks its file {name}: the messages in it are not read")
        elif files[0].suffix.lower() not in (".bag", ".active"):
            note(f"{folder} has no {_METADATA}: the recording may have been cut short")

    @cached_property
    def _scratch(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="sonar-synth-")

    def _readable(self, path: Path) -> Path:
        """The file itself, or a copy that is unpacked or has taken in its write-ahead log."""
        log = Path(f"{path}-wal")
        if _is_packed(path):
            inflate_file(path, copy := Path(self._scratch.name, path.stem))
        elif log.is_file() and log.stat().st_size:
            copy = shutil.copyfile(path, Path(self._scratch.name, path.name))
            shutil.copyfile(log, f"{copy}-wal")
            with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(copy)) as database:
                database.execute("PRAGMA wal_checkpoint")
        else:
            return path
        return copy

    def count(self, topic: str) -> int:
        return sum(count for channel, count in self.counts.items() if channel.topic == topic)

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        """Files with the same topics follow each other. Those with others are merged by time."""
        series: dict[frozenset[str], list[Part]] = {}
        for part in self._parts:
            held = {each.topic for each in part.counts if not is_latched(each.topic)}
            series.setdefault(frozenset(held.intersection(topics)), []).append(part)
        streams = (
            itertools.chain.from_iterable(part.records(topics) for part in parts)
            for parts in series.values()
        )
        return iter(heapq.merge(*streams, key=lambda record: record.time))
