"""Keeps poses over time in the tree of frames that TF describes, so that bags need no tf2.

Stamps are in nanoseconds.
"""

import bisect
import math
from collections import deque
from collections.abc import Iterator
from operator import itemgetter

from .pose import Pose

# The most poses that are kept for one frame, and the most frames in a tree.
_SAMPLES, _MAX_FRAMES = 2000, 1000
# In nanoseconds, how far a motion is extrapolated, and the longest gap that is interpolated.
_MAX_EXTRAPOLATION, _MAX_GAP = 10**9, 5 * 10**9
# A pose stands for any stamp within this many nanoseconds of its own.
_TIME_TOLERANCE = 10**8
# A pose that is more nanoseconds late than this means that time has started again.
_MAX_LATENESS = 10**9
# Odometry has restarted if it steps this many metres too far, and lands this near its origin.
_MIN_RESET, _AT_ZERO = 3.0, 1.5
# It has also restarted if it steps this many metres farther than this speed in m/s allows.
_MIN_JUMP, _TOP_SPEED = 10.0, 15.0
# The distance run is counted in steps of at least this many metres.
_STRIDE = 1.0
_STAMP = itemgetter(0)

PoseValues = tuple[float, ...]
"""A pose as x, y and z in metres, and then a quaternion x, y, z, w."""


def _pose(numbers: PoseValues) -> Pose:
    return Pose.from_quaternion(numbers[:3], numbers[3:])


def frame_name(frame_id: str) -> str:
    """Returns a frame's id without the leading slash that ROS 1 often wrote."""
    return frame_id.lstrip("/")


class Motion:
    """The recent poses of one frame in its parent frame."""

    def __init__(self, parent: str, *, is_static: bool = False) -> None:
        self.parent, self.is_static = parent, is_static
        self._samples: deque[tuple[int, PoseValues]] = deque(maxlen=_SAMPLES)
        self.restarts = 0
        """The number of times that the frame has jumped, or its time has started again."""
        self.run = 0.0
        """The horizontal distance that the frame has moved, in metres."""
        self._stride_start: PoseValues | None = None
        self.speed = 0.0
        """The frame's latest horizontal speed, in metres a second."""

    @property
    def newest(self) -> int:
        """The stamp of the latest pose."""
        return self._samples[-1][0]

    def _jumps_to(self, stamp: int, numbers: PoseValues) -> bool:
        """Updates `speed`, and returns whether this pose is a restart rather than motion.

        It is one if no vehicle could get there in time, or if it leaps back to the origin.
        """
        last_stamp, last = self._samples[-1]
        seconds, step = (stamp - last_stamp) / 1e9, math.dist(last[:2], numbers[:2])
        is_leap = step > _MIN_RESET + 2 * self.speed * seconds
        self.speed = step / max(seconds, 0.1)
        is_reset = is_leap and math.hypot(*numbers[:2]) < _AT_ZERO
        return is_reset or step > _MIN_JUMP + _TOP_SPEED * seconds

    def add(self, stamp: int, numbers: PoseValues) -> None:
        """Adds a pose. A slightly late one is put in order, and a jump drops all before it."""
        samples = self._samples
        if self.is_static:
            samples.clear()
        elif samples and self.newest - _MAX_LATENESS <= stamp <= self.newest:
            at = bisect.bisect_left(samples, stamp, key=_STAMP)
            if samples[at][0] == stamp:
                samples[at] = stamp, numbers
            elif len(samples) < _SAMPLES:
                samples.insert(at, (stamp, numbers))
            return
        elif samples and (stamp < self.newest or self._jumps_to(stamp, numbers)):
            samples.clear()
            self.restarts += 1
            self._stride_start, self.speed = None, 0.0
        samples.append((stamp, numbers))
        # Distance is counted in strides, or a vehicle that holds still would add up its jitter.
        stride = math.dist((self._stride_start or numbers)[:2], numbers[:2])
        if self._stride_start is None or stride >= _STRIDE:
            self._stride_start, self.run = numbers, self.run + stride

    def run_at(self, stamp: int) -> float:
        """Returns the distance run by an earlier stamp, as if the frame had gone straight since."""
        pose = self.at(stamp)
        return self.run - (math.dist(pose.translation[:2], self._samples[-1][1][:2]) if pose else 0)

    def at(self, stamp: int) -> Pose | None:
        """Returns the pose at a stamp, or None if no sample is near enough.

        The pose is interpolated, or extrapolated a little. As in tf2, a stamp of 0 gives the
        latest.
        """
        samples = self._samples
        if self.is_static or not stamp:
            return _pose(samples[-1][1])
        after = min(bisect.bisect_left(samples, stamp, key=_STAMP), len(samples) - 1)
        end, last = samples[after]
        if end == stamp or not after:
            return _pose(last) if abs(end - stamp) <= _TIME_TOLERANCE else None
        before = after - 1
        if stamp > end:  # Two samples close in time would give a wild speed.
            before = max(bisect.bisect_right(samples, end - _TIME_TOLERANCE, key=_STAMP) - 1, 0)
        start, first = samples[before]
        if stamp - end > _MAX_EXTRAPOLATION or end - start > _MAX_GAP:
            return _pose(last) if abs(end - stamp) <= _TIME_TOLERANCE else None
        return _pose(first).interpolate(_pose(last), (stamp - start) / (end - start))


class FrameTree:
    """A tree of coordinate frames with their recent poses, like tf2's buffer."""

    def __init__(self) -> None:
        self._motions: dict[str, Motion] = {}

    def add(
        self, parent: str, child: str, stamp: int, numbers: PoseValues, *, is_static: bool = False
    ) -> None:
        """Adds the pose of `child` in `parent`. A new parent replaces the child's history."""
        motion = self._motions.get(child)
        if motion is None or (motion.parent, motion.is_static) != (parent, is_static):
            motion = self._motions[child] = Motion(parent, is_static=is_static)
            if len(self._motions) > _MAX_FRAMES:
                moving = (name for name, each in self._motions.items() if not each.is_static)
                del self._motions[next(moving, child)]
        motion.add(stamp, numbers)

    def moving_frames(self) -> list[str]:
        """Returns the frames whose transform to their parent is not static."""
        return [name for name, motion in self._motions.items() if not motion.is_static]

    def frames(self) -> list[str]:
        """Returns every frame that has a parent."""
        return list(self._motions)

    def lineage(self, frame: str) -> list[str]:
        """Returns the frame and then its ancestors, up to the root."""
        names = [frame]
        while (motion := self._motions.get(names[-1])) and motion.parent not in names:
            names.append(motion.parent)
        return names

    def _links(self, target: str, source: str) -> tuple[list[Motion], list[Motion]] | None:
        """Returns the transforms from each frame up to their common ancestor, if they have one."""
        ups = self.lineage(target), self.lineage(source)
        if (meeting := next((name for name in ups[1] if name in ups[0]), None)) is None:
            return None
        down, up = ([self._motions[name] for name in each[: each.index(meeting)]] for each in ups)
        return down, up

    def connects(self, target: str, source: str) -> bool:
        """Returns whether a chain of transforms connects the two frames."""
        return self._links(target, source) is not None

    def motions(self, target: str, source: str) -> Iterator[Motion]:
        """Yields the transforms of the chain between two frames, if there is one."""
        for side in self._links(target, source) or ():
            yield from side

    def lookup(self, target: str, source: str, stamp: int) -> Pose | None:
        """Returns the pose of `source` in `target` at a stamp, or None if it is not known."""
        if (links := self._links(target, source)) is None:
            return None
        ends = [Pose(), Pose()]
        for side, motions in enumerate(links):
            for motion in motions:
                if (step := motion.at(stamp)) is None:
                    return None
                ends[side] = step @ ends[side]
        return ends[0].inverse() @ ends[1]
