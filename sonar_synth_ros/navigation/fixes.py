"""Matches each position fix to the poses in time, even if the two keep different clocks."""

import statistics
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

# The seconds by which a fix's stamp may trail or lead those of the poses that arrive with it, on a
# shared clock. An acoustic fix is often several seconds old.
_MAX_AGE, _MAX_LEAD = 10.0, 2.5
# At most this many fixes wait for their poses.
_MAX_WAITING = 200
# The offset between the clocks is the median over this many recent fixes.
_CLOCK_SAMPLES = 15


class Fix(NamedTuple):
    """A position fix, with its latitude and longitude in degrees."""

    latitude: float
    longitude: float
    sigma: float
    """The standard deviation along each horizontal axis, in metres."""
    frame: str
    """The frame of the receiver's antenna."""
    stamp: int
    """The fix's time in nanoseconds. `FixQueue` brings it onto the clock of the poses."""
    timing_sigma: float = 0.0
    """The standard deviation of the stamp, in seconds."""


@dataclass
class _Waiting:
    """A fix, and the stamps of the poses that arrived just before and after it."""

    fix: Fix
    before: int | None
    after: int | None = None


class FixQueue:
    """Holds fixes, in order, until the poses have reached their stamps.

    A receiver may keep another clock than the vehicle. Its fixes are then timed by their arrival,
    and `warn` is called once to say so.
    """

    def __init__(self, warn: Callable[[str], object]) -> None:
        self._warn = warn
        self._waiting: deque[_Waiting] = deque(maxlen=_MAX_WAITING)
        self._offsets: deque[float] = deque(maxlen=_CLOCK_SAMPLES)
        self._has_warned = False

    def __len__(self) -> int:
        return len(self._waiting)

    def add(self, fix: Fix, newest_pose: int | None) -> None:
        """Queues a fix. `newest_pose` is the stamp of the last pose that arrived before it."""
        self._waiting.append(_Waiting(fix, newest_pose))

    def due(self, newest_pose: int) -> Iterator[Fix]:
        """Removes and yields the fixes that poses up to this stamp, in nanoseconds, reach."""
        for each in reversed(self._waiting):
            if each.after is None and newest_pose != each.before:
                each.after = newest_pose
        while self._waiting and (fix := self._first(newest_pose)):
            self._waiting.popleft()
            yield fix

    def _first(self, newest_pose: int) -> Fix | None:
        """Returns the oldest fix with its stamp on the poses' clock, or None if it must wait.

        On a shared clock, a fix's stamp lies between those of the poses that arrived around it.
        """
        first = self._waiting[0]
        fix, stamp = first.fix, first.fix.stamp
        if first.before is None or stamp == first.before:
            return fix if stamp <= newest_pose else None
        if first.after is None:
            return None
        offset = (stamp - min(max(stamp, first.before), first.after)) / 1e9
        usual = statistics.median_low([*self._offsets, offset])
        is_on_time = -_MAX_AGE <= usual <= _MAX_LEAD and abs(offset - usual) < _MAX_AGE
        if is_on_time and stamp > newest_pose:
            return None
        self._offsets.append(offset)
        if is_on_time:
            return fix._replace(timing_sigma=max(-usual - 1, 0) / 3)
        if not self._has_warned:
            self._has_warned = True
            way = "ahead of" if offset > 0 else "behind"
            self._warn(
                f"the fixes' clock is about {abs(offset):.0f} s {way} that of the poses: each fix "
                "is matched to a pose by its time of arrival"
            )
        timing_sigma = 1 + abs(first.after - first.before) / 2e9
        return fix._replace(stamp=first.before, timing_sigma=timing_sigma)
