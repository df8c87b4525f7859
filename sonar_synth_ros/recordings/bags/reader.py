"""Reads a bag of one or many files. It needs no `metadata.yaml`, since a power loss leaves none."""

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
from ..binary import CutShort, Damaged, decompress_file
from .channels import Channel, Record
from .part import Part

_SUFFIXES = (".mcap", ".db3", ".bag", ".active", ".zstd")
_METADATA = "metadata.yaml"
# ROS has renamed these types without changing their fields.
_RENAMED_TYPES = {"tf/msg/tfMessage": TRANSFORMS}


def _is_compressed(path: Path) -> bool:
    return path.suffix.lower() == ".zstd"


def bag_files(source: Path) -> list[Path]:
    """Returns a bag's storage files in order, or an empty list if the source is not a bag.

    `source` is one storage file, a bag's folder, or its `metadata.yaml`.
    """
    if source.is_file() and source.name != _METADATA:
        return [source] if source.suffix.lower() in _SUFFIXES else []
    files = files_in(source.parent if source.is_file() else source, _SUFFIXES)
    # A file that was being compressed lies beside its unfinished copy.
    return [path for path in files if not (_is_compressed(path) and path.with_suffix("") in files)]


class Bag:
    """A ROS 1 or ROS 2 bag, open for reading.

    `topics` maps each topic to its type, and `counts` each channel to its number of messages.
    `note` receives a warning for each file that is truncated, damaged or missing. It raises
    `SonarError` if there is no readable message.
    """

    def __init__(self, source: Path, note: Callable[[str], None]) -> None:
        self.path = source
        files = bag_files(source)
        if files != [source]:
            self._check_complete(files, note)

        def warn_of_loss(path: Path, loss: type[CutShort | Damaged]) -> None:
            note(str(loss(path)))

        self._parts = [Part(self._readable(path), partial(warn_of_loss, path)) for path in files]
        self.counts = sum((part.counts for part in self._parts), Counter[Channel]())
        if not self.counts:
            raise SonarError(f"{source} holds no whole message, or is not a bag")
        self.topics = {each.topic: _RENAMED_TYPES.get(each.kind, each.kind) for each in self.counts}

    @staticmethod
    def _check_complete(files: list[Path], note: Callable[[str], None]) -> None:
        """Warns if a ROS 2 bag's folder lacks its metadata, or a file that the metadata lists."""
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
        """Returns the file, or a copy that is decompressed or has its write-ahead log applied."""
        log = Path(f"{path}-wal")
        if _is_compressed(path):
            decompress_file(path, copy := Path(self._scratch.name, path.stem))
        elif log.is_file() and log.stat().st_size:
            copy = shutil.copyfile(path, Path(self._scratch.name, path.name))
            shutil.copyfile(log, f"{copy}-wal")
            with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(copy)) as database:
                database.execute("PRAGMA wal_checkpoint")
        else:
            return path
        return copy

    def count(self, topic: str) -> int:
        """Returns the number of messages on a topic."""
        return sum(count for channel, count in self.counts.items() if channel.topic == topic)

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        """Yields the messages of these topics, from all the bag's files.

        Files with the same topics are read one after another. Files with different topics are
        merged by time.
        """
        series: dict[frozenset[str], list[Part]] = {}
        for part in self._parts:
            part_topics = {each.topic for each in part.counts if not is_latched(each.topic)}
            series.setdefault(frozenset(part_topics.intersection(topics)), []).append(part)
        streams = (
            itertools.chain.from_iterable(part.records(topics) for part in parts)
            for parts in series.values()
        )
        return iter(heapq.merge(*streams, key=lambda record: record.time))
