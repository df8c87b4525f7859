"""Poses over time, and the tree of frames that TF describes. Bags are read with no tf2."""

import bisect
import math
from collections import deque
from collections.abc import Iterator
from operator import itemgetter

from .pose import Pose

_SAMPLES, _MAX_FRAMES = 2000, 1000
# Nanoseconds: how far a motion is continued past its last sample, and how long a gap is bridged.
_FORESIGHT, _MAX_GAP = 10**9, 5 * 10**9
_STEADY, _MAX_LATENESS = 10**8, 10**9
# Metres, and metres a second: what tells a restart of the odometry from motion.
_AT_ZERO, _LEAST_RESET, _LEAST_JUMP, _TOP_SPEED = 1.5, 3.0, 10.0, 15.0
_STRIDE = 1.0
_STAMP = itemgetter(0)

Numbers = tuple[float, ...]


def _pose(numbers: Numbers) -> Pose:
    return Pose.of_quaternion(numbers[:3], numbers[3:])


def frame_name(frame_id: str) -> str:
    """ROS 1 often wrote a leading slash."""
    return frame_id.lstrip("/")


class Motion:
    """A frame's recent poses in its parent."""

    def __init__(self, parent: str, *, is_static: bool = False) -> None:
        self.parent, self.is_static = parent, is_static
        self._samples: deque[tuple[int, Numbers]] = deque(maxlen=_SAMPLES)
        self.restarts = 0
        """How often the frame has jumped, or its time has started again."""
        self.run = 0.0
        """The horizontal distance that it has moved, in metres."""
        self._milestone: Numbers | None = None
        self.speed = 0.0

    @property
    def newest(self) -> int:
        return self._samples[-1][0]

    def _jumps_to(self, stamp: int, numbers: Numbers) -> bool:
        """Whether no vehicle could get there, or it is back at zero with a leap."""
        last_stamp, last = self._samples[-1]
        seconds, step = (stamp - last_stamp) / 1e9, math.dist(last[:2], numbers[:2])
        is_leap = step > _LEAST_RESET + 2 * self.speed * seconds
        self.speed = step / max(seconds, 0.1)
        is_reset = is_leap and math.hypot(*numbers[:2]) < _AT_ZERO
        return is_reset or step > _LEAST_JUMP + _TOP_SPEED * seconds

    def add(self, stamp: int, numbers: Numbers) -> None:
        """A sample that is a little late takes its place. A jump voids what came before it."""
        samples = self._samples
        if self.is_static:
            samples.clear()
        elif samples and self.newest - _MAX_LATENESS <= stamp <= self.newest:
            at = bisect.bisect_left(samples, stamp, key=_STAMP)
            if samples[at][0] != stamp and len(samples) < _SAMPLES:
                samples.insert(at, (stamp, numbers))
            elif samples[at][0] == stamp:
                samples[at] = stamp, numbers
            return
        elif samples and (stamp < self.newest or self._jumps_to(stamp, numbers)):
            samples.clear()
            self.restarts, self._milestone, self.speed = self.restarts + 1, None, 0.0
        samples.append((stamp, numbers))
        # Counted in strides, or a vehicle that holds still would run up its own jitter.
        stride = math.dist((self._milestone or numbers)[:2], numbers[:2])
        if self._milestone is None or stride >= _STRIDE:
            self._milestone, self.run = numbers, self.run + stride

    def run_at(self, stamp: int) -> float:
        """The distance run by an earlier moment, as if it had gone straight since."""
        pose = self.at(stamp)
        return self.run - (math.dist(pose.shift[:2], self._samples[-1][1][:2]) if pose else 0)

    def at(self, stamp: int) -> Pose | None:
        """As in tf2, a stamp of 0 asks for the latest."""
        samples = self._samples
        if self.is_static or not stamp:
            return _pose(samples[-1][1])
        after = min(bisect.bisect_left(samples, stamp, key=_STAMP), len(samples) - 1)
        end, last = samples[after]
        if end == stamp or not after:
            return _pose(last) if abs(end - stamp) <= _STEADY else None
        before = after - 1
        if stamp > end:  # Two samples close in time would give a wild speed.
            before = max(bisect.bisect_right(samples, end - _STEADY, key=_STAMP) - 1, 0)
        start, first = samples[before]
        if stamp - end > _FORESIGHT or end - start > _MAX_GAP:
            return _pose(last) if abs(end - stamp) <= _STEADY else None
        return _pose(first).toward(_pose(last), (stamp - start) / (end - start))


class FrameTree:
    def __init__(self) -> None:
        self._motions: dict[str, Motion] = {}

    def add(
        self, parent: str, child: str, stamp: int, numbers: Numbers, *, is_static: bool = False
    ) -> None:
        motion = self._motions.get(child)
        if motion is None or (motion.parent, motion.is_static) != (parent, is_static):
            motion = self._motions[child] = Motion(parent, is_static=is_static)
            if len(self._motions) > _MAX_FRAMES:
                moving = (name for name, each in self._motions.items() if not each.is_static)
                del self._motions[next(moving, child)]
        motion.add(stamp, numbers)

    def moving_frames(self) -> list[str]:
        return [name for name, motion in self._motions.items() if not motion.is_static]

    def frames(self) -> list[str]:
        return list(self._motions)

    def lineage(self, frame: str) -> list[str]:
        """The frame, then its ancestors."""
        names = [frame]
        while (motion := self._motions.get(names[-1])) and motion.parent not in names:
            names.append(motion.parent)
        return names

    def _links(self, target: str, source: str) -> tuple[list[Motion], list[Motion]] | None:
        """From each of the two up to the frame where they meet."""
        ups = self.lineage(target), self.lineage(source)
        if (meeting := next((name for name in ups[1] if name in ups[0]), None)) is None:
            return None
        down, up = ([self._motions[name] for name in each[: each.index(meeting)]] for each in ups)
        return down, up

    def joins(self, target: str, source: str) -> bool:
        return self._links(target, source) is not None

    def motions(self, target: str, source: str) -> Iterator[Motion]:
        for side in self._links(target, source) or ():
            yield from side

    def lookup(self, target: str, source: str, stamp: int) -> Pose | None:
        """The pose of `source` in `target`."""
        if (links := self._links(target, source)) is None:
            return None
        ends = [Pose(), Pose()]
        for side, motions in enumerate(links):
            for motion in motions:
                if (step := motion.at(stamp)) is None:
                    return None
                ends[side] = step @ ends[side]
        return ends[0].inverse() @ ends[1]
