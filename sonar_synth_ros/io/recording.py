"""What every format's reader gives."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import SonarError
from ..sonar import Ping
from ..track import Place, Viewpoint

USUAL_PERIOD = 10**8
_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Frame:
    name: str | int
    """The file's name, or the index in a recording."""
    stem: str
    """A name for files made from it, which no other frame of the source has."""
    ping: Ping | None
    error: str | None = None
    """Why there is no ping."""
    stamp: int | None = None
    """In nanoseconds, as the frame itself states it."""
    logged: int | None = None
    """When a bag took it in."""
    frame_id: str = "sonar"
    aperture: float | None = None
    place: Place | None = None

    @property
    def viewpoint(self) -> Viewpoint:
        return Viewpoint(self.stamp, self.frame_id, self.aperture, self.place, self.name)

    @staticmethod
    def read(name: str | int, decode: Callable[[], Ping], stem: str = "", **rest: Any) -> Frame:
        stem = stem or f"{name:06d}"
        try:
            return Frame(name, stem, decode(), **rest)
        except (SonarError, OSError) as error:
            return Frame(name, stem, None, str(error), **rest)

    def time(self, index: int) -> int:
        """When it plays. Frames that have no time follow each other at a usual rate."""
        known = self.stamp if self.logged is None else self.logged
        return index * USUAL_PERIOD if known is None else max(known, 0)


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
    topic: str | None = None
    other_topics: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What the user was warned of, such as a cut."""

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)
            _log.warning("%s", text)
