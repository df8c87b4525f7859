"""Where the sonar was at each ping, from TF or odometry, and fixes. For topics and bags alike."""

import math
import threading
from collections.abc import Callable
from dataclasses import replace

from ..errors import SonarError
from ..settings.options import TrackOptions
from ..sonar import Axes, Frame, Ping
from .earth import has_z_down
from .fixes import Fix, FixQueue
from .georeference import Georeference, Progress
from .place import Place
from .pose import Pose
from .routes import USUAL_VEHICLE_FRAME, PoseSources, Route
from .transforms import FrameTree, Numbers, frame_name

# The upward part of the sonar's own up, beyond which it is clearly upright or upside down.
_CLEARLY = 0.2
# Odometry states a huge variance for what it does not know.
_UNKNOWN_VARIANCE = 1e5
_TURN_CHECK_PERIOD, _NOTABLE_TURN = 50, math.radians(3)


class Navigator:
    """Gives each ping its pose in a world frame, and ties that frame to the fixes.

    Stamps are nanoseconds. One thread may add poses while another places pings.
    """

    def __init__(self, options: TrackOptions, warn: Callable[[str], object]) -> None:
        self._mirror, self._warn = options.mirror, warn
        self.sources = PoseSources(options)
        self._lock = threading.Lock()
        self._sonar_frame = USUAL_VEHICLE_FRAME
        self._fixes = FixQueue(warn)
        self._earth: tuple[tuple[str, int], Georeference] | None = None
        """The georeference, under its world frame's name and that frame's count of restarts."""
        self._variance = 0.0
        self._unmatched = 0
        self._is_upside_down = self._told_of_turn = False
        self.problem: str | None = None
        """Why the last ping had no place, although there are poses or some were asked for."""

    def add_transform(
        self, parent: str, child: str, stamp: int, pose: Numbers, *, is_static: bool
    ) -> None:
        """Takes one link of TF."""
        with self._lock:
            self.sources.tf.add(parent, child, stamp, pose, is_static=is_static)
            self._match_fixes()

    def add_odometry(
        self, world: str, vehicle: str, stamp: int, pose: Numbers, variance: float
    ) -> None:
        """Takes the vehicle's pose, with the variance of its position along a horizontal axis."""
        with self._lock:
            route = self.sources.odometry
            if route is None or (route.world, route.carrier) != (world, vehicle):
                route = self.sources.odometry = Route(FrameTree(), world, vehicle)
            route.tree.add(world, vehicle, stamp, pose)
            self._variance = variance
            self._match_fixes()

    def add_fix(self, fix: Fix) -> None:
        """Takes a fix, which is used once the poses have reached its stamp."""
        with self._lock:
            route = self.sources.route(self._sonar_frame)
            self._fixes.add(fix, route.newest if route else None)
            self._match_fixes()

    def _match_fixes(self) -> None:
        """Runs at every pose and not at every ping, since a vehicle may dive before it pings."""
        if self._fixes and (route := self.sources.route(self._sonar_frame)):
            for fix in self._fixes.due(2**63 if route.newest is None else route.newest):
                self._match(fix, route)

    def _georeference(self, route: Route) -> Georeference:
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

    def _progress(self, route: Route, stamp: int) -> Progress:
        variance = self._variance if 0 < self._variance < _UNKNOWN_VARIANCE else 0.0
        return Progress(max((each.run_at(stamp) for each in route.motions), default=0), variance)

    def _match(self, fix: Fix, route: Route) -> None:
        if (carrier := route.tree.lookup(route.world, route.carrier, fix.stamp)) is None:
            self._unmatched += 1
            return
        antennas = fix.frame, *self.sources.vehicle_frames(self._sonar_frame)[:1]
        offsets = (self.sources.tf.lookup(route.carrier, name, fix.stamp) for name in antennas)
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
        with self._lock:
            count = self._unmatched + len(self._fixes)
            if not count or (self._earth and self._earth[1]):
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
        """Between poses, and while the sonar lies on its side, the last answer stays."""
        sources = self.sources
        route = sources.route(sonar)
        reference = route.carrier if route else next(iter(sources.vehicle_frames(sonar)), "")
        mounting = sources.mounting_on(reference, sonar, stamp, axes)
        carrier = route.tree.lookup(route.world, route.carrier, stamp) if route else Pose()
        reference = route.world if route else reference
        if carrier and mounting and (reference != sonar or sources.mounting):
            up = (carrier @ mounting @ Pose.of_head(axes)).rotation[2, 2]
            if abs(up) > _CLEARLY:
                self._is_upside_down = bool(up < 0) != has_z_down(reference)

    def awaits(self, frame_id: str, stamp: int) -> bool:
        """Says whether poses that are yet to come would place a ping of this stamp better."""
        route = self.sources.route(frame_name(frame_id))
        return bool(stamp) and (route is None or any(each.newest < stamp for each in route.motions))

    def place(self, frame: Frame) -> Place | None:
        """Returns where a frame was taken, if known. Give it the frame from before `upright`."""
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
