"""Where the sonar was at each ping, from TF or odometry, and fixes. For topics and bags alike."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from ..errors import SonarError
from ..options import TrackOptions, numbers_in
from ..sonar import Axes, Ping
from ..track import Georeference, Place, Pose, Progress
from ..track.earth import has_z_down
from .decoder import stamp_of
from .definitions import FIX, ODOMETRY, TRANSFORMS
from .fixes import Fix, FixQueue
from .messages import is_latched
from .topics import Topics, sibling
from .transforms import FrameTree, Motion, frame_name, pose_numbers

_WORLD_NAME = re.compile(r"(^|[/_])(map|odom|world)(_ned|_enu)?$", re.IGNORECASE)
_VEHICLE = "base_link"
_VEHICLE_NAME = re.compile(r"(^|[/_])base(_link|_footprint)?(_ned|_frd)?$", re.IGNORECASE)
# The upward part of the sonar's own up, beyond which it is clearly upright or upside down.
_CLEARLY = 0.2
# Odometry states a huge variance for what it does not know.
_UNKNOWN_VARIANCE = 1e5
_TURN_CHECK_PERIOD, _NOTABLE_TURN = 50, math.radians(3)
_NOT_ESTIMATES = re.compile(r"truth|setpoint|desired|_gt\b", re.IGNORECASE)


class _Route(NamedTuple):
    """`tree` has `carrier` in `world`. The sonar rides on the carrier, or is it."""

    tree: FrameTree
    world: str
    carrier: str

    @property
    def motions(self) -> list[Motion]:
        return [each for each in self.tree.motions(self.world, self.carrier) if not each.is_static]

    @property
    def newest(self) -> int | None:
        """The stamp up to which its poses have arrived."""
        return min((motion.newest for motion in self.motions), default=None)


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
        self._fixes = FixQueue(warn)
        self._earth: tuple[tuple[str, int], Georeference] | None = None
        """By the world frame's name and its count of restarts."""
        self._variance = 0.0
        self._unmatched = 0
        self._is_upside_down = self._told_of_turn = False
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
            self._variance = float(max(message.pose.covariance[0], message.pose.covariance[7]))
        else:
            route = self._route(self._sonar_frame)
            self._fixes.add(message, route and route.newest)
        # As soon as the poses reach them, since a vehicle may dive long before it pings.
        if self._fixes and (route := self._route(self._sonar_frame)):
            for fix in self._fixes.due(2**63 if route.newest is None else route.newest):
                self._match(fix, route)

    def _vehicle_frames(self, frame: str) -> list[str]:
        """The frames of TF that may be the vehicle's. One that carries the sonar's comes first."""
        if self._options.vehicle_frame:
            return [frame_name(self._options.vehicle_frame)]
        tree = self._tf
        moving = {name for name in tree.moving_frames() if not _WORLD_NAME.search(name)}
        topmost = sorted(name for name in moving if not moving & set(tree.lineage(name)[1:]))
        known = {name for each in (frame, *tree.frames()) for name in tree.lineage(each)}
        named = sorted(filter(_VEHICLE_NAME.search, known))
        # Of base_footprint and base_link, one hangs from the other.
        named = [name for name in named if "link" in name] or named
        namespace = frame.rpartition("/")[0]
        for choices in (named, topmost):
            above = [name for name in tree.lineage(frame) if name in choices]
            beside = [name for name in choices if name.rpartition("/")[0] == namespace]
            if choices:
                return above[:1] or ([_VEHICLE] if _VEHICLE in choices else beside or choices)
        return []

    def _tf_route(self, carrier: str) -> _Route | None:
        options = self._options
        if options.pose == "odometry" or (options.pose == "auto" and options.odometry_topic):
            return None
        worlds = list(filter(_WORLD_NAME.search, self._tf.lineage(carrier)[1:]))
        world = frame_name(options.world_frame or "") or (worlds[-1] if worlds else None)
        return (
            _Route(self._tf, world, carrier) if world and self._tf.joins(world, carrier) else None
        )

    def _vehicle_route(self, frame: str) -> _Route | None:
        vehicles = self._vehicle_frames(frame)
        return self._tf_route(vehicles[0]) if len(vehicles) == 1 else None

    def _route(self, frame: str) -> _Route | None:
        odometry, world = self._odometry, self._options.world_frame
        if odometry and world and odometry.world != frame_name(world):
            odometry = None
        if self._mounting:
            return self._vehicle_route(frame) or odometry
        return self._tf_route(frame) or odometry or self._vehicle_route(frame)

    def _georeference(self, route: _Route) -> Georeference:
        """Fixes from before a restart say nothing of the frame after it."""
        key = route.world, sum(motion.restarts for motion in route.motions)
        if self._earth and self._earth[0][0] == route.world and self._earth[0][1] < key[1]:
            self._warn(
                f"the vehicle's pose in {route.world} jumped, as when odometry restarts: earlier "
                "tracks end there, and later ones have a latitude only from later fixes"
            )
        elif self._earth and self._earth[0][0] == route.world:
            return self._earth[1]
        self._earth = key, Georeference(route.world)
        return self._earth[1]

    def _progress(self, route: _Route, stamp: int) -> Progress:
        variance = self._variance if 0 < self._variance < _UNKNOWN_VARIANCE else 0.0
        return Progress(max((each.run_at(stamp) for each in route.motions), default=0), variance)

    def _match(self, fix: Fix, route: _Route) -> None:
        if (carrier := route.tree.lookup(route.world, route.carrier, fix.stamp)) is None:
            self._unmatched += 1
            return
        antennas = fix.frame, *self._vehicle_frames(self._sonar_frame)[:1]
        offsets = (self._tf.lookup(route.carrier, name, fix.stamp) for name in antennas)
        position = carrier(next(filter(None, offsets), Pose()).shift)
        speed = max((motion.speed for motion in route.motions), default=0)
        sigma, earth = math.hypot(fix.sigma, speed * fix.timing_sigma), self._georeference(route)
        earth.add(fix.latitude, fix.longitude, sigma, position, self._progress(route, fix.stamp))
        if len(earth) % _TURN_CHECK_PERIOD == 0:
            self._tell_of_turn(earth)

    def _tell_of_turn(self, earth: Georeference) -> None:
        if not self._told_of_turn and len(earth) < 1000 and abs(earth.turn) > _NOTABLE_TURN:
            self._told_of_turn = True
            self._warn(
                f"by the fixes, {earth.frame} is turned about {math.degrees(earth.turn):.0f} "
                "degrees from east and north: latitudes and longitudes allow for that"
            )

    @property
    def fix_problem(self) -> str | None:
        """Why there are no latitudes, although there are fixes."""
        count = self._unmatched + len(self._fixes)
        if not count or (self._earth and self._earth[1]):
            return None
        if self._route(self._sonar_frame) is None:
            return "there are no latitudes, since fixes need the vehicle's pose for a heading"
        return (
            f"there are no latitudes, since none of {count} fixes has a pose near its stamp: "
            "check that fixes and poses share a clock"
        )

    def upright(self, ping: Ping, frame_id: str, stamp: int) -> Ping:
        """Returns the ping with its bearings to the vehicle's starboard, if it is upside down.

        Its points stay where they are in its own frame. `mirror` is another way to say that the
        sonar is upside down, so it is not applied on top.
        """
        frame = frame_name(frame_id)
        route, vehicles = self._route(frame), self._vehicle_frames(frame)
        reference, carrier = route.carrier if route else next(iter(vehicles), ""), Pose()
        mounting = self._mounting_on(reference, frame, stamp, ping.axes)
        if route and (pose := route.tree.lookup(route.world, route.carrier, stamp)):
            reference, carrier = route.world, pose
        elif route:  # Between poses, it stays as it was.
            mounting = None
        if mounting and (reference != frame or self._mounting):
            up = (carrier @ mounting @ Pose.of_head(ping.axes)).rotation[2, 2]
            if abs(up) > _CLEARLY:
                self._is_upside_down = bool(up < 0) != has_z_down(reference)
        if not self._is_upside_down:
            return ping
        geometry = ping.geometry if self._options.mirror else ping.geometry.mirrored()
        return Ping(ping.image, geometry, ping.axes.turned_over())

    def _mounting_on(self, carrier: str, frame: str, stamp: int, axes: Axes) -> Pose | None:
        """The pose of the ping's frame on the vehicle, for the axes that it was decoded with."""
        if self._mounting:
            return self._mounting @ Pose.of_head(axes).inverse()
        return self._tf.lookup(carrier, frame, stamp)

    @staticmethod
    def _lags(route: _Route, stamp: int) -> bool:
        motions = route.tree.motions(route.world, route.carrier)
        return not all(motion.has_reached(stamp) for motion in motions)

    def awaits(self, frame_id: str, stamp: int) -> bool:
        """Whether poses that are yet to come would place this ping better."""
        route = self._route(frame_name(frame_id))
        return bool(stamp) and (route is None or self._lags(route, stamp))

    def place(self, frame_id: str, stamp: int, axes: Axes) -> Place | None:
        """`axes` are those that the ping was decoded with, before `upright`."""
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
            if self._mounting and len(vehicles := self._vehicle_frames(frame)) > 1:
                raise SonarError(f"set vehicle_frame to one of {', '.join(vehicles)}")
            asked = (
                options.vehicle_frame
                or options.world_frame
                or options.odometry_topic
                or options.mounting
            )
            if options.pose != "none" and (asked or options.pose != "auto"):
                raise SonarError(f"no pose places the frame {frame!r} in a world frame")
            return None
        mounting = self._mounting_on(route.carrier, frame, stamp, axes)
        if mounting is None:
            raise SonarError(f"TF does not have {frame!r} on {route.carrier}, so set mounting")
        if (carrier := route.tree.lookup(route.world, route.carrier, stamp)) is None:
            raise SonarError(f"{route.world} has no pose near the ping's stamp")
        earth, progress = self._georeference(route), self._progress(route, stamp)
        return Place(route.world, carrier @ mounting, earth, progress)
