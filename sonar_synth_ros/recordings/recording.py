"""What every format's reader gives."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ..settings.options import GeometryOptions
from ..sonar import Frame
from .binary import starts_with

_log = logging.getLogger(__name__)


def nanoseconds(seconds: Any) -> int | None:
    """None for what no ROS header can hold."""
    fits = isinstance(seconds, (int, float)) and 0 <= seconds < 2**31
    return round(seconds * 1e6) * 1000 if fits else None


@dataclass
class Recording:
    """Its frames can be read once."""

    path: Path
    frames: Iterator[Frame] = field(default_factory=lambda: iter(()))
    count: int | None = None
    """The number of frames, where it is known before they are read."""
    topic: str | None = None
    """The bag's topic that is read."""
    other_topics: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What the user was warned of, such as a cut."""

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)
            _log.warning("%s", text)


class Reader(NamedTuple):
    """One file format. To add a format, write its reader and list that in `formats`."""

    suffixes: tuple[str, ...]
    """The usual endings of its files, by which they are found in a folder."""
    read: Callable[[Path, GeometryOptions, str | None], Iterator[Frame]]
    """Takes a file, the options and the name of a stream in the file, if it can hold several."""
    magics: tuple[bytes, ...] = ()
    """The bytes that its files start with. Without any, files are known by their suffix."""

    def recognises(self, path: Path) -> bool:
        """Says whether the file is of this format."""
        if self.magics:
            return any(starts_with(path, magic) for magic in self.magics)
        return path.suffix.lower() in self.suffixes
