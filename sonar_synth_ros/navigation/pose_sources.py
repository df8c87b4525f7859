"""Chooses what places the sonar in a world frame: TF or odometry, and which of their frames."""

import re
from typing import NamedTuple

from ..settings.lists import parse_numbers
from ..settings.options import TrackOptions
from ..sonar import Axes
from .pose import Pose
from .transforms import FrameTree, Motion, frame_name

_WORLD_NAME = re.compile(r"(^|[/_])(map|odom|world)(_ned|_enu)?$", re.IGNORECASE)
USUAL_VEHICLE_FRAME = "base_link"
_VEHICLE_NAME = re.compile(r"(^|[/_])base(_link|_footprint)?(_ned|_frd)?$", re.IGNORECASE)


class Route(NamedTuple):
    """A chain of transforms in `tree`, from the frame `world` to the frame `carrier`.

    The carrier is the frame on which the sonar is mounted, or the sonar's own frame.
    """

    tree: FrameTree
    world: str
    carrier: str

    @property
    def motions(self) -> list[Motion]:
        """The transforms of the chain that are not static."""
        return [each for each in self.tree.motions(self.world, self.carrier) if not each.is_static]

    @property
    def newest(self) -> int | None:
        """The stamp up to which all of the chain's poses have arrived, or None if it is static."""
        return min((motion.newest for motion in self.motions), default=None)


class PoseSources:
    """Holds the poses from TF and odometry, and finds the route from a sonar to a world frame."""

    def __init__(self, options: TrackOptions) -> None:
        self._options = options
        given = parse_numbers(options.mounting)
        self.mounting = Pose.from_angles(given[:3], given[3:]) if given else None
        """The pose of the sonar's head on the vehicle, if the options give it."""
        self.tf = FrameTree()
        self.odometry: Route | None = None
        self.odometry_choices: list[str] = []
        """The odometry topics, where there are several and none is chosen."""

    def vehicle_frames(self, frame: str) -> list[str]:
        """Returns the frames of TF that may be the vehicle's, given the sonar's `frame`.

        A candidate that is an ancestor of the sonar's frame wins over the others.
        """
        if self._options.vehicle_frame:
            return [frame_name(self._options.vehicle_frame)]
        tree = self.tf
        moving = {name for name in tree.moving_frames() if not _WORLD_NAME.search(name)}
        topmost = sorted(name for name in moving if not moving & set(tree.lineage(name)[1:]))
        known = {name for each in (frame, *tree.frames()) for name in tree.lineage(each)}
        named = sorted(filter(_VEHICLE_NAME.search, known))
        # One of base_footprint and base_link is the other's child, so only base_link counts.
        named = [name for name in named if "link" in name] or named
        namespace = frame.rpartition("/")[0]
        for choices in (named, topmost):
            if above := [name for name in tree.lineage(frame) if name in choices]:
                return above[:1]
            if USUAL_VEHICLE_FRAME in choices:
                return [USUAL_VEHICLE_FRAME]
            if choices:
                return [name for name in choices if name.rpartition("/")[0] == namespace] or choices
        return []

    def _tf_route(self, carrier: str) -> Route | None:
        options = self._options
        if options.pose == "odometry" or (options.pose == "auto" and options.odometry_topic):
            return None
        worlds = list(filter(_WORLD_NAME.search, self.tf.lineage(carrier)[1:]))
        world = frame_name(options.world_frame or "") or (worlds[-1] if worlds else None)
        return (
            Route(self.tf, world, carrier) if world and self.tf.connects(world, carrier) else None
        )

    def _vehicle_route(self, frame: str) -> Route | None:
        vehicles = self.vehicle_frames(frame)
        return self._tf_route(vehicles[0]) if len(vehicles) == 1 else None

    def route(self, frame: str) -> Route | None:
        """Returns the route that places the sonar's `frame` in a world frame, or None."""
        odometry, world = self.odometry, self._options.world_frame
        if odometry and world and odometry.world != frame_name(world):
            odometry = None
        if self.mounting:
            return self._vehicle_route(frame) or odometry
        return self._tf_route(frame) or odometry or self._vehicle_route(frame)

    def mounting_on(self, carrier: str, frame: str, stamp: int, axes: Axes) -> Pose | None:
        """Returns the pose of the ping's `frame` on `carrier`, or None if it is not known.

        `axes` are those with which the ping was decoded.
        """
        if self.mounting:
            return self.mounting @ Pose.from_axes(axes).inverse()
        return self.tf.lookup(carrier, frame, stamp)

    def why_no_route(self, frame: str) -> str | None:
        """Returns the reason that `frame` has no route, or None if no pose was asked for."""
        options = self._options
        if self.odometry_choices:
            return f"set odometry_topic to one of {', '.join(self.odometry_choices)}"
        if self.mounting and len(vehicles := self.vehicle_frames(frame)) > 1:
            return f"set vehicle_frame to one of {', '.join(vehicles)}"
        hints = options.vehicle_frame, options.world_frame, options.odometry_topic, options.mounting
        if options.pose != "none" and (any(hints) or options.pose != "auto"):
            return f"no pose places the frame {frame!r} in {options.world_frame or 'a world frame'}"
        return None
