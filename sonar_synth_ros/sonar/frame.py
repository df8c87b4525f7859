"""Defines `Frame`, a ping with its time and place. Every input becomes a stream of frames."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..errors import SonarError
from .ping import Ping

if TYPE_CHECKING:
    from ..navigation.place import Place

USUAL_PERIOD = 10**8
"""The period in nanoseconds that is assumed between frames which have no times."""


@dataclass(frozen=True, eq=False)
class Frame:
    """One ping from a topic or a recording. A frame that could not be read has an error instead."""

    ping: Ping | None
    stamp: int | None = None
    """The time that the ping itself states, in nanoseconds."""
    frame_id: str = "sonar"
    aperture: float | None = None
    """The vertical aperture in radians, if the ping states it."""
    place: Place | None = None
    """The sonar's pose in a world frame, if it is known."""
    name: str | int = 0
    """The name of the frame's own file, or else its index."""
    index: int = 0
    """The frame's position in its stream, counted from 0."""
    stem: str = ""
    """A name for files that are made from the frame, which no other frame of its source has."""
    received: int | None = None
    """The time of arrival in nanoseconds, by a bag's clock or a node's monotonic clock."""
    error: str | None = None
    """The reason that the frame has no ping."""

    @staticmethod
    def read(name: str | int, decode: Callable[[], Ping], stem: str = "", **fields: Any) -> Frame:
        """Returns a frame with the ping that `decode` gives, or with the error that it raises.

        `stem` defaults to `name`, which must then be an index, as six digits. `fields` are the
        frame's other attributes.
        """
        fields |= {"name": name, "stem": stem or f"{name:06d}"}
        try:
            return Frame(decode(), **fields)
        except (SonarError, OSError) as error:
            return Frame(None, error=str(error), **fields)

    @property
    def time(self) -> int:
        """The time at which the frame plays in its recording, in nanoseconds."""
        known = self.stamp if self.received is None else self.received
        return self.index * USUAL_PERIOD if known is None else max(known, 0)
