"""Where the sonar was at each ping, from TF or odometry, and fixes. For topics and bags alike."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from ..errors import SonarError
from ..options import TrackOptions, numbers_in
from ..sonar import Axes
from ..track import Anchor, Compass, Place, Pose
from .decoder import stamp_of
from .definitions import FIX, ODOMETRY, TRANSFORMS
from .messages import is_latched
from .topics import Topics, sibling
from .transforms import FrameTree, frame_name, pose_numbers

_WORLD_NAME = re.compile(r"(^|[/_])(map|odom|world)(_ned|_enu)?$", re.IGNORECASE)
_VEHICLE = "base_link"
_FIX_WAIT = 2 * 10**9
_NOT_ESTIMATES = re.compile(r"truth|setpoint|desired|_gt\b", re.IGNORECASE)


class _Route(NamedTuple):
    """`tree` has `carrier` in `world`. The sonar rides on the carrier, or is it."""

    tree: FrameTree
    world: str
    carrier: str


class Navigation:
    """Messages are read by field alone, so rclpy's and rosbags' both do."""

    def __init__(
        self,
        options: TrackOptions,
        warn: Callable[[str], object],
    ) -> None:
        self._options, self._warn = options, warn
        given = numbers_in(options.mounting)
        self._mounting = Pose.of_angles(given[:3], given[3:]) if given else None
        self._tf = FrameTree()
        self._odometry: _Route | None = None
        self._sonar_frame = _VEHICLE
        self._fix: Any = None
        self._anchor: tuple[str, Anchor] | None = None
        self.problem: str | None = None
        """Why the last ping had no place, although there are poses or some were asked for."""
        self.missing: list[str] = []
        """Of each topic that an option names and `topics` did not find."""
        self._odometry_choices: list[str] = []

    def topics(self, available: Topics, ping_topic: str, trees: Collection[str]) -> dict[str, str]:
        """Those to listen to. `trees` names the TF topics."""
        options, self.missing, self._odometry_choices = self._options, [], []
        if options.pose == "none":
            return {}
        chosen = {name: TRANSFORMS for name in trees if available.get(name) == TRANSFORMS}
        wanted = [(FIX, "fix_topic"), (ODOMETRY, "odometry_topic")][: 1 + (options.pose != "tf")]
        for kind, option in wanted:
            if name := self._one(available, kind, option, ping_topic):
                chosen[name] = kind
        return chosen

    def _one(self, available: Topics, kind: str, option: str, ping_topic: str) -> str | None:
        names = sorted(name for name, each in available.items() if each == kind)
        if given := getattr(self._options, option):
            found = next((name for name in names if name.strip("/") == given.strip("/")), None)
            if found is None:
                there = f"; there is {', '.join(names)}" * bool(names)
                self.missing.append(f"{option} {given} has no {kind.rpartition('/')[2]}{there}")
            return found
        estimates = [name for name in names if not _NOT_ESTIMATES.search(name)] or names
        beside = [name for name in estimates if sibling(name, "") == sibling(ping_topic, "")]
        if len(choices := beside or estimates) <= 1:
            return next(iter(choices), None)
        if kind == ODOMETRY:  # It matters only if TF does not serve.
            self._odometry_choices = choices
        else:
            self._warn(f"set {option} to one of {', '.join(choices)}: none is used")
        return None

    def note(self, topic: str, kind: str, message: Any) -> None:
        if kind == TRANSFORMS:
            for each in message.transforms:
                numbers = pose_numbers(each.transform.translation, each.transform.rotation)
                names = frame_name(each.header.frame_id), frame_name(each.child_frame_id)
                self._tf.add(*names, stamp_of(each), numbers, is_static=is_latched(topic))
        elif kind == ODOMETRY:
            numbers = pose_numbers(message.pose.pose.position, message.pose.pose.orientation)
            world = frame_name(message.header.frame_id) or "odom"
            vehicle = frame_name(message.child_frame_id) or _VEHICLE
            if self._odometry is None or self._odometry[1:] != (world, vehicle):
                self._odometry = _Route(FrameTree(), world, vehicle)
            self._odometry.tree.add(world, vehicle, stamp_of(message), numbers)
        # A fix that waits for its pose keeps its turn, or fast fixes would never have theirs.
        elif _is_valid(message) and (
            self._fix is None or abs(stamp_of(message) - stamp_of(self._fix)) > _FIX_WAIT
        ):
            self._fix = message
        self._anchor_fix()

    def _tf_route(self, frame: str) -> _Route | None:
        options = self._options
        if options.pose == "odometry" or (options.pose == "auto" and options.odometry_topic):
            return None
        carrier = _VEHICLE if self._mounting else frame
        worlds = list(filter(_WORLD_NAME.search, self._tf.lineage(carrier)[1:]))
        world = frame_name(options.world_frame or "") or (worlds[-1] if worlds else None)
        return (
            _Route(self._tf, world, carrier) if world and self._tf.joins(world, carrier) else None
        )

    def _route(self, frame: str) -> _Route | None:
        odometry, world = self._odometry, self._options.world_frame
        if odometry and world and odometry.world != frame_name(world):
            odometry = None
        return self._tf_route(frame) or odometry or self._tf_route(_VEHICLE)

    def _anchor_fix(self) -> None:
        """As soon as the poses reach its stamp, since a vehicle may dive long before it pings."""
        if self._fix is None:
            return
        fix, stamp = self._fix, stamp_of(self._fix)
        route = self._route(self._sonar_frame)
        if route is None or self._lags(route, stamp):
            return
        self._fix = None
        if (carrier := route.tree.lookup(route.world, route.carrier, stamp)) is None:
            return
        antenna = self._tf.lookup(route.carrier, frame_name(fix.header.frame_id), stamp)
        antenna = antenna or self._tf.lookup(route.carrier, _VEHICLE, stamp) or Pose()
        is_same_world = self._anchor and self._anchor[0] == route.world
        compass = (
            self._anchor[1].compass if self._anchor and is_same_world else Compass(route.world)
        )
        anchor = Anchor(fix.latitude, fix.longitude, carrier(antenna.shift), compass)
        was_turned = bool(compass.turn)
        compass.learn(anchor)
        if compass.turn and not was_turned:
            self._warn(
                f"by the fixes, {route.world} is turned {math.degrees(compass.turn):.0f} degrees "
                "from east and north: latitudes and longitudes allow for that"
            )
        self._anchor = route.world, anchor

    @staticmethod
    def _lags(route: _Route, stamp: int) -> bool:
        motions = route.tree.motions(route.world, route.carrier)
        return not all(motion.has_reached(stamp) for motion in motions)

    def awaits(self, frame_id: str, stamp: int) -> bool:
        """Whether poses that are yet to come would place this ping better."""
        route = self._route(frame_name(frame_id))
        return bool(stamp) and (route is None or self._lags(route, stamp))

    def place(self, frame_id: str, stamp: int, axes: Axes) -> Place | None:
        self._sonar_frame = frame = frame_name(frame_id)
        try:
            place, self.problem = self._place(frame, stamp, axes), None
        except SonarError as error:
            place, self.problem = (
                None,
                f"{error}; pings with no pose are tracked in the sonar's frame",
            )
        return place

    def _place(self, frame: str, stamp: int, axes: Axes) -> Place | None:
        options = self._options
        if (route := self._route(frame)) is None:
            if self._odometry_choices:
                raise SonarError(
                    f"set odometry_topic to one of {', '.join(self._odometry_choices)}"
                )
            asked = options.world_frame or options.odometry_topic or options.mounting
            if options.pose != "none" and (asked or options.pose != "auto"):
                raise SonarError(f"no pose places the frame {frame!r} in a world frame")
            return None
        if self._mounting:
            mounting: Pose | None = self._mounting @ Pose.of_head(axes).inverse()
        else:
            mounting = self._tf.lookup(route.carrier, frame, stamp)
        if mounting is None:
            raise SonarError(f"TF does not have {frame!r} on {route.carrier}, so set mounting")
        if (carrier := route.tree.lookup(route.world, route.carrier, stamp)) is None:
            raise SonarError(f"{route.world} has no pose near the ping's stamp")
        anchor = self._anchor[1] if self._anchor and self._anchor[0] == route.world else None
        return Place(route.world, carrier @ mounting, anchor)


def _is_valid(fix: Any) -> bool:
    """Receivers with no fix often send zeros."""
    is_on_earth = abs(fix.latitude) < 90 and abs(fix.longitude) <= 360
    return fix.status.status >= 0 and is_on_earth and bool(fix.latitude or fix.longitude)
