"""Chooses the topics of TF, odometry and fixes, and passes their messages to a navigator."""

import math
import re
from collections.abc import Callable, Collection
from typing import Any

from ...errors import SonarError
from ...navigation.fixes import Fix
from ...navigation.georeference import USUAL_SIGMA
from ...navigation.navigator import Navigator
from ...navigation.pose_sources import USUAL_VEHICLE_FRAME
from ...navigation.transforms import PoseValues, frame_name
from ...settings.options import TrackOptions
from ..definitions import FIX, ODOMETRY, TRANSFORMS
from ..topics import Topics, is_latched, sibling
from .decoder import stamp_of

_NOT_ESTIMATES = re.compile(r"truth|setpoint|desired|_gt\b", re.IGNORECASE)
# The smallest standard deviation in metres that a fix is given, whatever its covariance says.
_MIN_SIGMA = 0.02
# A valid pose is within this many metres of its origin.
_MAX_DISTANCE = 1e9
# A valid pose's quaternion has a norm within these limits.
_MIN_NORM, _MAX_NORM = 0.9, 1.1


def _checked_pose(position: Any, rotation: Any) -> PoseValues:
    """Returns a vector's and a quaternion's seven numbers, or raises `SonarError` if invalid."""
    numbers = position.x, position.y, position.z, rotation.x, rotation.y, rotation.z, rotation.w
    distance, norm = math.hypot(*numbers[:3]), math.hypot(*numbers[3:])
    if not (distance < _MAX_DISTANCE and _MIN_NORM < norm < _MAX_NORM):
        raise SonarError("a pose is not finite, or its quaternion is not of unit length")
    return numbers


def _fix(message: Any) -> Fix | None:
    """Returns a `NavSatFix` as a fix, or None if it holds no position.

    Receivers often send zeros when they have none.
    """
    latitude, longitude = message.latitude, message.longitude
    variance = float(max(message.position_covariance[0], message.position_covariance[4]))
    sigma = max(math.sqrt(variance), _MIN_SIGMA) if variance > 0 else USUAL_SIGMA
    is_on_earth = abs(latitude) < 90 and abs(longitude) <= 360 and (latitude or longitude)
    if message.status.status < 0 or not is_on_earth or not math.isfinite(sigma):
        return None
    return Fix(latitude, longitude, sigma, frame_name(message.header.frame_id), stamp_of(message))


class PoseDecoder:
    """Passes TF, odometry and fix messages to a navigator.

    Messages are read only through their fields, so those of rclpy and of rosbags both work.
    """

    def __init__(
        self, navigator: Navigator, options: TrackOptions, warn: Callable[[str], object]
    ) -> None:
        self._navigator, self._options, self._warn = navigator, options, warn
        self.missing: list[str] = []
        """An error message for each topic that an option names and `topics` did not find."""

    def topics(self, available: Topics, ping_topic: str, trees: Collection[str]) -> dict[str, str]:
        """Returns the topics to subscribe to, with their types. `trees` names the TF topics."""
        self.missing, self._navigator.sources.odometry_choices = [], []
        if self._options.pose == "none":
            return {}
        chosen = {name: TRANSFORMS for name in trees if available.get(name) == TRANSFORMS}
        if name := self._choose(available, FIX, "fix_topic", ping_topic):
            chosen[name] = FIX
        if self._options.pose == "tf":
            return chosen
        if name := self._choose(available, ODOMETRY, "odometry_topic", ping_topic):
            chosen[name] = ODOMETRY
        return chosen

    def _choose(self, available: Topics, kind: str, option: str, ping_topic: str) -> str | None:
        """Returns the topic of type `kind` that `option` names, or else the only likely one.

        Estimates are preferred to ground truth and setpoints, and then the pings' own namespace to
        others. It returns None if there is no such topic, or several.
        """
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
        if kind == ODOMETRY:  # The ambiguity matters only if TF gives no pose.
            self._navigator.sources.odometry_choices = choices
        else:
            self._warn(f"set {option} to one of {', '.join(choices)}: none is used")
        return None

    def __call__(self, topic: str, kind: str, message: Any) -> None:
        """Takes a message of type `kind`. It raises `SonarError` for a pose that is not valid."""
        if kind == TRANSFORMS:
            for each in message.transforms:
                pose = _checked_pose(each.transform.translation, each.transform.rotation)
                names = frame_name(each.header.frame_id), frame_name(each.child_frame_id)
                is_static = is_latched(topic)
                self._navigator.add_transform(*names, stamp_of(each), pose, is_static=is_static)
        elif kind == ODOMETRY:
            pose = _checked_pose(message.pose.pose.position, message.pose.pose.orientation)
            world = frame_name(message.header.frame_id) or "odom"
            vehicle = frame_name(message.child_frame_id) or USUAL_VEHICLE_FRAME
            variance = float(max(message.pose.covariance[0], message.pose.covariance[7]))
            self._navigator.add_odometry(world, vehicle, stamp_of(message), pose, variance)
        elif fix := _fix(message):
            self._navigator.add_fix(fix)
