"""Builds the messages for one ping of a simulated survey."""

import math
from collections.abc import Sequence
from types import SimpleNamespace as Message
from typing import Any, NamedTuple

import numpy as np

from ...navigation.earth import moved_on_earth
from ...settings.lists import parse_numbers
from ...settings.options import SimulatorNodeOptions
from ...sonar import X_FORWARD, Z_FORWARD, Annotation, Detection, Ping
from ..definitions import DETECTIONS, FIX, IMAGE, ODOMETRY, PROJECTED, TRANSFORMS
from .detections import detections_message
from .fields import IDENTITY, NO_COVARIANCE, Outgoing, header_message, quat_message, vector_message
from .pings import image_message, projected_message

_WORLD, _VEHICLE = "odom", "base_link"
_ZERO = vector_message((0.0, 0.0, 0.0))
# This rotation takes Z to the sonar's boresight, and keeps Y to port.
_ACOUSTIC_ROTATION = Message(x=0.0, y=math.sqrt(0.5), z=0.0, w=math.sqrt(0.5))


class Placement(NamedTuple):
    """The pose of the sonar, which is at the origin of a level vehicle heading along world X."""

    position: tuple[float, float, float]
    """The position in the world frame, in metres."""
    rotation: np.ndarray
    """The (3, 3) rotation from the sonar's frame to the vehicle's."""
    aperture: float
    """The vertical aperture in radians."""


def survey_topics(options: SimulatorNodeOptions) -> dict[str, str]:
    """Returns the topics that a survey with these options publishes, with their types."""
    pings = {"ping": PROJECTED} if options.message == "projected" else {}
    fixes = {"fix": FIX} if options.origin else {}
    return {
        **pings,
        **fixes,
        "image": IMAGE,
        "ground_truth": DETECTIONS,
        "ground_truth_mask": IMAGE,
        "odometry": ODOMETRY,
        "/tf": TRANSFORMS,
        "/tf_static": TRANSFORMS,
    }


def _transform(stamp: int, parent: str, child: str, offset: Message, rotation: Message) -> Message:
    transform = Message(translation=offset, rotation=rotation)
    return Message(header=header_message(stamp, parent), child_frame_id=child, transform=transform)


def _as_detection(ping: Ping, truth: Annotation) -> Detection:
    """Returns a true object as a detection, scored by its visibility, or 0 if it is difficult."""
    x0, y0, x1, y1 = truth.box
    range_m, bearing = ping.geometry.locate((x0 + x1) / 2, (y0 + y1) / 2)
    assert bearing is not None
    score = 0.0 if truth.difficult else float(truth.visibility)
    return Detection(truth.label, score, truth.box, range_m, math.degrees(bearing))


def _odometry(stamp: int, position: Message, speed: float) -> Message:
    pose = Message(position=position, orientation=IDENTITY)
    twist = Message(linear=vector_message((speed, 0.0, 0.0)), angular=_ZERO)
    return Message(
        header=header_message(stamp, _WORLD),
        child_frame_id=_VEHICLE,
        pose=Message(pose=pose, covariance=NO_COVARIANCE),
        twist=Message(twist=twist, covariance=NO_COVARIANCE),
    )


def _fix(stamp: int, place: Placement, origin: str) -> Message:
    """Returns the vehicle's `NavSatFix`. The world frame lies at `origin`, with X pointing east."""
    start = parse_numbers(origin)
    latitude, longitude = moved_on_earth(start[0], start[1], complex(*place.position[:2]))
    return Message(
        header=header_message(stamp, _VEHICLE),
        status=Message(status=0, service=0),
        latitude=latitude,
        longitude=longitude,
        altitude=math.nan,
        position_covariance=np.zeros(9),
        position_covariance_type=0,
    )


def survey_messages(
    options: SimulatorNodeOptions,
    stamp: int,
    ping: Ping,
    annotations: Sequence[Annotation],
    place: Placement,
    *,
    is_first: bool,
) -> list[Outgoing]:
    """Returns the messages for one ping: its images, ground truth, pose and any fix.

    `stamp` is in nanoseconds, and `is_first` adds the static transforms. The ground truth has the
    header, and so the frame, of the pings' own type: the acoustic frame for a
    `ProjectedSonarImage`, and otherwise the sonar's.
    """
    sonar, acoustic = options.frame_id, f"{options.frame_id}_acoustic"
    messages: dict[str, Any] = {}
    if is_first:
        mounting = [
            _transform(stamp, _VEHICLE, sonar, _ZERO, quat_message(place.rotation)),
            _transform(stamp, sonar, acoustic, _ZERO, _ACOUSTIC_ROTATION),
        ]
        messages["/tf_static"] = Message(transforms=mounting)
    position = vector_message(place.position)
    messages["/tf"] = Message(transforms=[_transform(stamp, _WORLD, _VEHICLE, position, IDENTITY)])
    messages["odometry"] = _odometry(stamp, position, options.speed)
    if options.origin:
        messages["fix"] = _fix(stamp, place, options.origin)
    header, axes = header_message(stamp, sonar), X_FORWARD
    messages["image"] = image_message(header, ping.image)
    if options.message == "projected":
        header, axes = header_message(stamp, acoustic), Z_FORWARD
        acoustic_ping = Ping(ping.image, ping.geometry, axes)
        messages["ping"] = projected_message(header, acoustic_ping, place.aperture)
    mask = np.zeros_like(ping.image)
    for number, truth in enumerate(annotations, 1):
        mask[truth.full_mask(mask.shape)] = number
    truths = (_as_detection(ping, each) for each in annotations)
    messages["ground_truth"] = detections_message(header, truths, axes)
    messages["ground_truth_mask"] = image_message(header, mask)
    types = survey_topics(options)
    return [Outgoing(topic, types[topic], message) for topic, message in messages.items()]
