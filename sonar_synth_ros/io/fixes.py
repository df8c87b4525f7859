"""`NavSatFix` messages, each waiting for the pose of its moment."""

from __future__ import annotations

import math
import statistics
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..track.georeference import USUAL_SIGMA
from .decoder import stamp_of
from .transforms import frame_name

# Seconds by which a fix's stamp may trail or lead that of the poses that arrive with it. An
# acoustic fix is often several seconds old.
_MAX_AGE, _MAX_LEAD = 10.0, 2.5
_LEAST_SIGMA = 0.02
_MAX_WAITING, _CLOCK_SAMPLES = 200, 15


class Fix(NamedTuple):
    latitude: float
    longitude: float
    sigma: float
    """Metres along each horizontal axis."""
    frame: str
    stamp: int
    """On the clock of the poses."""
    timing_sigma: float
    """In seconds."""


@dataclass
class _Waiting:
    """A fix, and the stamps of the poses that arrived just before and after it."""

    message: Any
    before: int | None
    after: int | None = None


def _is_valid(fix: Any) -> bool:
    """Receivers with no fix often send zeros."""
    is_on_earth = abs(fix.latitude) < 90 and abs(fix.longitude) <= 360
    return fix.status.status >= 0 and is_on_earth and bool(fix.latitude or fix.longitude)


def _sigma(fix: Any) -> float:
    variance = float(max(fix.position_covariance[0], fix.position_covariance[4]))
    return max(math.sqrt(variance), _LEAST_SIGMA) if variance > 0 else USUAL_SIGMA


class FixQueue:
    """A receiver may keep another time than the vehicle. Its fixes then go by their arrival."""

    def __init__(self, warn: Callable[[str], object]) -> None:
        self._warn = warn
        self._waiting: deque[_Waiting] = deque(maxlen=_MAX_WAITING)
        self._offsets: deque[float] = deque(maxlen=_CLOCK_SAMPLES)
        self._has_warned = False

    def __len__(self) -> int:
        return len(self._waiting)

    def add(self, message: Any, newest_pose: int | None) -> None:
        """`newest_pose` is the stamp of the last pose that arrived before it."""
        if _is_valid(message) and math.isfinite(_sigma(message)):
            self._waiting.append(_Waiting(message, newest_pose))

    def due(self, newest_pose: int) -> Iterator[Fix]:
        """Removes and yields the fixes that the poses have reached. Times are nanoseconds."""
        for each in reversed(self._waiting):
            if each.after is None and newest_pose != each.before:
                each.after = newest_pose
        while self._waiting and (fix := self._first(newest_pose)):
            self._waiting.popleft()
            yield fix

    def _first(self, newest_pose: int) -> Fix | None:
        """On one clock, a stamp lies between those of the poses that arrived around it."""
        first = self._waiting[0]
        message, stamp = first.message, stamp_of(first.message)
        place = message.latitude, message.longitude, _sigma(message)
        frame = frame_name(message.header.frame_id)
        if first.before is None or stamp == first.before:
            return Fix(*place, frame, stamp, 0.0) if stamp <= newest_pose else None
        if first.after is None:
            return None
        offset = (stamp - min(max(stamp, first.before), first.after)) / 1e9
        usual = statistics.median_low([*self._offsets, offset])
        is_on_time = -_MAX_AGE <= usual <= _MAX_LEAD and abs(offset - usual) < _MAX_AGE
        if is_on_time and stamp > newest_pose:
            return None
        self._offsets.append(offset)
        if is_on_time:
            return Fix(*place, frame, stamp, max(-usual - 1, 0) / 3)
        if not self._has_warned:
            self._has_warned, way = True, "ahead of" if offset > 0 else "behind"
            self._warn(
                f"the fixes' clock is about {abs(offset):.0f} s {way} that of the poses: each fix "
                "is matched to a pose by its time of arrival"
            )
        return Fix(*place, frame, first.before, 1 + abs(first.after - first.before) / 2e9)
