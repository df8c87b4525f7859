"""Defines an open recording, and the interface of a file format's reader."""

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
    """Converts seconds to a stamp in nanoseconds, rounded to the microsecond.

    It returns None for a value that no ROS header can hold.
    """
    fits = isinstance(seconds, (int, float)) and 0 <= seconds < 2**31
    return round(seconds * 1e6) * 1000 if fits else None


@dataclass
class Recording:
    """An open recording. Its frames can be iterated only once."""

    path: Path
    frames: Iterator[Frame] = field(default_factory=lambda: iter(()))
    count: int | None = None
    """The number of frames, where it is known before they are read."""
    topic: str | None = None
    """The bag's topic that is read."""
    other_topics: list[str] = field(default_factory=list)
    """The bag's topics that are read for neither pings nor poses."""
    notes: list[str] = field(default_factory=list)
    """The warnings that the user was given, such as that a file is truncated."""

    def note(self, text: str) -> None:
        """Logs a warning and adds it to `notes`, unless it is already there."""
        if text not in self.notes:
            self.notes.append(text)
            _log.warning("%s", text)


class Reader(NamedTuple):
    """Reads one file format. To add a format, write its reader and list it in `formats.READERS`."""

    suffixes: tuple[str, ...]
    """The usual suffixes of the format's files, by which they are found in a folder."""
    read: Callable[[Path, GeometryOptions, str | None], Iterator[Frame]]
    """The function that yields a file's frames.

    It takes the path, the options, and the name of a stream for a format that can hold several.
    """
    magics: tuple[bytes, ...] = ()
    """The bytes that the format's files may start with. Without any, the suffix decides."""

    def recognises(self, path: Path) -> bool:
        """Returns whether the file is of this format."""
        if self.magics:
            return any(starts_with(path, magic) for magic in self.magics)
        return path.suffix.lower() in self.suffixes
