"""Chooses the topics of TF, odometry and fixes, and passes their messages to a navigator."""

import math
import re
from collections.abc import Callable, Collection
from typing import Any

from ...errors import SonarError
from ...navigation.fixes import Fix
from ...navigation.georeference import USUAL_SIGMA
from ...navigation.navigator import Navigator
from ...navigation.routes import USUAL_VEHICLE_FRAME
from ...navigation.transforms import Numbers, frame_name
from ...settings.options import TrackOptions
from ..definitions import FIX, ODOMETRY, TRANSFORMS
from ..topics import Topics, is_latched, sibling
from .decoder import stamp_of

_NOT_ESTIMATES = re.compile(r"truth|setpoint|desired|_gt\b", re.IGNORECASE)
# Metres. No fix is trusted more than this, whatever its covariance says.
_LEAST_SIGMA = 0.02


def pose_numbers(shift: Any, turn: Any) -> Numbers:
    """From a vector and a quaternion, which are checked."""
    numbers = shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, turn.w
    if not (math.hypot(*numbers[:3]) < 1e9 and 0.9 < math.hypot(*numbers[3:]) < 1.1):
        raise SonarError("a pose is not finite, or its quaternion is not of unit length")
    return numbers


def _fix(message: Any) -> Fix | None:
    """Returns None for a `NavSatFix` that holds no position. Receivers often send zeros then."""
    latitude, longitude = message.latitude, message.longitude
    variance = float(max(message.position_covariance[0], message.position_covariance[4]))
    sigma = max(math.sqrt(variance), _LEAST_SIGMA) if variance > 0 else USUAL_SIGMA
    is_on_earth = abs(latitude) < 90 and abs(longitude) <= 360 and (latitude or longitude)
    if message.status.status < 0 or not is_on_earth or not math.isfinite(sigma):
        return None
    return Fix(latitude, longitude, sigma, frame_name(message.header.frame_id), stamp_of(message))


class PoseDecoder:
    """Feeds a navigator. It reads messages by field alone, so rclpy's and rosbags' both do."""

    def __init__(
        self, navigator: Navigator, options: TrackOptions, warn: Callable[[str], object]
    ) -> None:
        self._navigator, self._options, self._warn = navigator, options, warn
        self.missing: list[str] = []
        """A message for each topic that an option names and `topics` did not find."""

    def topics(self, available: Topics, ping_topic: str, trees: Collection[str]) -> dict[str, str]:
        """Returns the topics to listen to, with their types. `trees` names the TF topics."""
        self.missing, self._navigator.sources.odometry_choices = [], []
        if self._options.pose == "none":
            return {}
        chosen = {name: TRANSFORMS for name in trees if available.get(name) == TRANSFORMS}
        if name := self._one(available, FIX, "fix_topic", ping_topic):
            chosen[name] = FIX
        wants_odometry = self._options.pose != "tf"
        if wants_odometry and (
            name := self._one(available, ODOMETRY, "odometry_topic", ping_topic)
        ):
            chosen[name] = ODOMETRY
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
            self._navigator.sources.odometry_choices = choices
        else:
            self._warn(f"set {option} to one of {', '.join(choices)}: none is used")
        return None

    def __call__(self, topic: str, kind: str, message: Any) -> None:
        """Takes a message of type `kind`. It raises `SonarError` for a pose that is not valid."""
        if kind == TRANSFORMS:
            for each in message.transforms:
                pose = pose_numbers(each.transform.translation, each.transform.rotation)
                names = frame_name(each.header.frame_id), frame_name(each.child_frame_id)
                is_static = is_latched(topic)
                self._navigator.add_transform(*names, stamp_of(each), pose, is_static=is_static)
        elif kind == ODOMETRY:
            pose = pose_numbers(message.pose.pose.position, message.pose.pose.orientation)
            world = frame_name(message.header.frame_id) or "odom"
            vehicle = frame_name(message.child_frame_id) or USUAL_VEHICLE_FRAME
            variance = float(max(message.pose.covariance[0], message.pose.covariance[7]))
            self._navigator.add_odometry(world, vehicle, stamp_of(message), pose, variance)
        elif fix := _fix(message):
            self._navigator.add_fix(fix)
