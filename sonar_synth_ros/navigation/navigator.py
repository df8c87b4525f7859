"""Finds the sonar's pose at each ping from TF or odometry, for live topics and bags alike."""

import math
import threading
from collections.abc import Callable
from dataclasses import replace

from ..errors import SonarError
from ..settings.options import TrackOptions
from ..sonar import Axes, Frame, Ping
from .earth import has_z_down
from .fixes import Fix, FixQueue
from .georeference import DeadReckoning, Georeference
from .place import Place
from .pose import Pose
from .pose_sources import USUAL_VEHICLE_FRAME, PoseSources, Route
from .transforms import FrameTree, PoseValues, frame_name

# The sonar is clearly upright or upside down if the vertical part of its up vector exceeds this.
_MIN_UPRIGHT = 0.2
# Odometry states a variance of at least this many square metres for what it does not know.
_UNKNOWN_VARIANCE = 1e5
# The world frame's rotation is checked once in the first number of fixes, up to the second number.
_TURN_CHECK_PERIOD, _TURN_CHECK_END = 50, 1000
# A rotation of the world frame beyond this is worth a warning.
_NOTABLE_TURN = math.radians(3)


class Navigator:
    """Gives each ping its pose in a world frame, and ties that frame to the position fixes.

    Stamps are in nanoseconds. A pose is given as x, y and z in metres and then a quaternion x, y,
    z, w. `warn` is called with each warning. One thread may add poses while another places pings.
    """

    def __init__(self, options: TrackOptions, warn: Callable[[str], object]) -> None:
        self._mirror, self._warn = options.mirror, warn
        self.sources = PoseSources(options)
        self._lock = threading.Lock()
        self._sonar_frame = USUAL_VEHICLE_FRAME
        self._fixes = FixQueue(warn)
        self._earth: Georeference | None = None
        self._restarts = 0
        """The world frame's count of restarts when its georeference was made."""
        self._variance = 0.0
        self._unmatched = 0
        self._is_upside_down = self._warned_of_turn = False
        self.problem: str | None = None
        """The reason that the last ping had no place, if poses exist or were asked for."""

    def add_transform(
        self, parent: str, child: str, stamp: int, pose: PoseValues, *, is_static: bool
    ) -> None:
        """Adds one transform of TF, which is the pose of `child` in `parent`."""
        with self._lock:
            self.sources.tf.add(parent, child, stamp, pose, is_static=is_static)
            self._match_fixes()

    def add_odometry(
        self, world: str, vehicle: str, stamp: int, pose: PoseValues, variance: float
    ) -> None:
        """Adds the vehicle's pose, with its variance along a horizontal axis in square metres."""
        with self._lock:
            route = self.sources.odometry
            if route is None or (route.world, route.carrier) != (world, vehicle):
                route = self.sources.odometry = Route(FrameTree(), world, vehicle)
            route.tree.add(world, vehicle, stamp, pose)
            self._variance = variance
            self._match_fixes()

    def add_fix(self, fix: Fix) -> None:
        """Adds a fix, which is used once the poses have reached its stamp."""
        with self._lock:
            route = self.sources.route(self._sonar_frame)
            self._fixes.add(fix, route.newest if route else None)
            self._match_fixes()

    def _match_fixes(self) -> None:
        """Matches the fixes that are due to their poses.

        This runs at every pose and not at every ping, since a vehicle may dive before it pings.
        """
        if self._fixes and (route := self.sources.route(self._sonar_frame)):
            for fix in self._fixes.due(2**63 if route.newest is None else route.newest):
                self._match(fix, route)

    def _georeference(self, route: Route) -> Georeference:
        """Returns the georeference of the route's world frame.

        A restart begins a new one, since fixes from before it say nothing of the frame after it.
        """
        restarts = sum(motion.restarts for motion in route.motions)
        if self._earth is not None and self._earth.frame == route.world:
            if restarts <= self._restarts:
                return self._earth
            self._warn(
                f"the vehicle's pose in {route.world} jumped, as when odometry restarts: earlier "
                "tracks end there, and later ones have a latitude only from later fixes"
            )
        self._earth, self._restarts = Georeference(route.world), restarts
        return self._earth

    def _progress(self, route: Route, stamp: int) -> DeadReckoning:
        variance = self._variance if 0 < self._variance < _UNKNOWN_VARIANCE else 0.0
        return DeadReckoning(
            max((each.run_at(stamp) for each in route.motions), default=0), variance
        )

    def _match(self, fix: Fix, route: Route) -> None:
        """Adds a fix to the georeference, with the antenna's position at the fix's stamp."""
        if (carrier := route.tree.lookup(route.world, route.carrier, fix.stamp)) is None:
            self._unmatched += 1
            return
        antennas = fix.frame, *self.sources.vehicle_frames(self._sonar_frame)[:1]
        offsets = (self.sources.tf.lookup(route.carrier, name, fix.stamp) for name in antennas)
        position = carrier(next(filter(None, offsets), Pose()).translation)
        speed = max((motion.speed for motion in route.motions), default=0)
        sigma, earth = math.hypot(fix.sigma, speed * fix.timing_sigma), self._georeference(route)
        earth.add(fix.latitude, fix.longitude, sigma, position, self._progress(route, fix.stamp))
        if len(earth) % _TURN_CHECK_PERIOD == 0 and len(earth) < _TURN_CHECK_END:
            self._warn_of_turn(earth)

    def _warn_of_turn(self, earth: Georeference) -> None:
        if not self._warned_of_turn and abs(earth.turn) > _NOTABLE_TURN:
            self._warned_of_turn = True
            self._warn(
                f"by the fixes, {earth.frame} is turned about {math.degrees(earth.turn):.0f} "
                "degrees from east and north: latitudes and longitudes allow for that"
            )

    @property
    def fix_problem(self) -> str | None:
        """The reason that there are no latitudes although there are fixes, or None."""
        with self._lock:
            count = self._unmatched + len(self._fixes)
            if not count or self._earth:  # A georeference is true once it holds a fix.
                return None
            if self.sources.route(self._sonar_frame) is None:
                return "there are no latitudes, since fixes need the vehicle's pose for a heading"
        return (
            f"there are no latitudes, since none of {count} fixes has a pose near its stamp: "
            "check that fixes and poses share a clock"
        )

    def upright(self, frame: Frame) -> Frame:
        """Returns the frame with bearings to the vehicle's starboard, if the sonar is upside down.

        Its points stay where they are in its own frame. `mirror` is another way to say that the
        sonar is upside down, so it is not applied on top.
        """
        if (ping := frame.ping) is None:
            return frame
        with self._lock:
            self._check_upside_down(frame_name(frame.frame_id), frame.stamp or 0, ping.axes)
        if not self._is_upside_down:
            return frame
        geometry = ping.geometry if self._mirror else ping.geometry.mirrored()
        return replace(frame, ping=Ping(ping.image, geometry, ping.axes.turned_over()))

    def _check_upside_down(self, sonar: str, stamp: int, axes: Axes) -> None:
        """Updates whether the sonar is upside down.

        Between poses, and while the sonar lies on its side, the last answer stays.
        """
        sources = self.sources
        route = sources.route(sonar)
        reference = route.carrier if route else next(iter(sources.vehicle_frames(sonar)), "")
        mounting = sources.mounting_on(reference, sonar, stamp, axes)
        carrier = route.tree.lookup(route.world, route.carrier, stamp) if route else Pose()
        reference = route.world if route else reference
        if carrier and mounting and (reference != sonar or sources.mounting):
            up = (carrier @ mounting @ Pose.from_axes(axes)).rotation[2, 2]
            if abs(up) > _MIN_UPRIGHT:
                self._is_upside_down = bool(up < 0) != has_z_down(reference)

    def awaits(self, frame_id: str, stamp: int) -> bool:
        """Returns whether poses that are yet to come would place a ping of this stamp better."""
        route = self.sources.route(frame_name(frame_id))
        return bool(stamp) and (route is None or any(each.newest < stamp for each in route.motions))

    def place(self, frame: Frame) -> Place | None:
        """Returns where a frame was taken, or None if that is not known, and updates `problem`.

        Give it the frame as it was before `upright`.
        """
        if frame.ping is None:
            return None
        with self._lock:
            self._sonar_frame = frame_name(frame.frame_id)
            try:
                place = self._place(self._sonar_frame, frame.stamp or 0, frame.ping.axes)
                self.problem = None
            except SonarError as error:
                place = None
                self.problem = f"{error}; pings with no pose are tracked in the sonar's frame"
        return place

    def _place(self, sonar: str, stamp: int, axes: Axes) -> Place | None:
        if (route := self.sources.route(sonar)) is None:
            if cause := self.sources.why_no_route(sonar):
                raise SonarError(cause)
            return None
        if (mounting := self.sources.mounting_on(route.carrier, sonar, stamp, axes)) is None:
            raise SonarError(f"TF does not have {sonar!r} on {route.carrier}, so set mounting")
        if (carrier := route.tree.lookup(route.world, route.carrier, stamp)) is None:
            raise SonarError(f"{route.world} has no pose near the ping's stamp")
        earth, progress = self._georeference(route), self._progress(route, stamp)
        return Place(route.world, carrier @ mounting, earth, progress)
