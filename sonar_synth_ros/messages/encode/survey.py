"""One ping of a simulated survey as its messages."""

import math
from collections.abc import Iterator, Sequence
from types import SimpleNamespace as Message
from typing import Any, NamedTuple

import numpy as np

from ...navigation.earth import moved_on_earth
from ...settings.lists import numbers_in
from ...settings.options import SimulatorNodeOptions
from ...sonar import X_FORWARD, Z_FORWARD, Annotation, Detection, Ping
from ..definitions import DETECTIONS, FIX, IMAGE, ODOMETRY, PROJECTED, TRANSFORMS
from .detections import detections_message
from .fields import NO_COVARIANCE, NO_TURN, Outgoing, header_message, turn_message, vector_message
from .pings import image_message, projected_message

_WORLD, _VEHICLE = "odom", "base_link"
_ZERO = vector_message((0.0, 0.0, 0.0))
# Takes Z to the sonar's boresight, and keeps Y to port.
_ACOUSTIC_TURN = Message(x=0.0, y=math.sqrt(0.5), z=0.0, w=math.sqrt(0.5))


class Placement(NamedTuple):
    """The sonar, at the origin of a level vehicle that heads along the world's X."""

    position: tuple[float, float, float]
    rotation: np.ndarray
    aperture: float
    """Vertical, in radians."""


def survey_topics(options: SimulatorNodeOptions) -> dict[str, str]:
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


def _transform(stamp: int, parent: str, child: str, shift: Message, turn: Message) -> Message:
    transform = Message(translation=shift, rotation=turn)
    return Message(header=header_message(stamp, parent), child_frame_id=child, transform=transform)


def _as_detection(ping: Ping, truth: Annotation) -> Detection:
    """Its score is its visibility, and 0 marks a difficult object."""
    x0, y0, x1, y1 = truth.box
    range_m, bearing = ping.geometry.locate((x0 + x1) / 2, (y0 + y1) / 2)
    assert bearing is not None
    score = 0.0 if truth.difficult else float(truth.visibility)
    return Detection(truth.label, score, truth.box, range_m, math.degrees(bearing))


def _motion(stamp: int, place: Placement, speed: float) -> Iterator[tuple[str, Any]]:
    position = vector_message(place.position)
    yield "/tf", Message(transforms=[_transform(stamp, _WORLD, _VEHICLE, position, NO_TURN)])
    twist = Message(linear=vector_message((speed, 0.0, 0.0)), angular=_ZERO)
    odometry = Message(
        header=header_message(stamp, _WORLD),
        child_frame_id=_VEHICLE,
        pose=Message(
            pose=Message(position=position, orientation=NO_TURN), covariance=NO_COVARIANCE
        ),
        twist=Message(twist=twist, covariance=NO_COVARIANCE),
    )
    yield "odometry", odometry


def _fix(stamp: int, place: Placement, origin: str) -> Message:
    """The world's X points east."""
    start = numbers_in(origin)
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
    """The ground truth has the header, and so the frame, of the pings' own type."""
    sonar, acoustic = options.frame_id, f"{options.frame_id}_acoustic"
    messages: dict[str, Any] = {}
    if is_first:
        mounting = [
            _transform(stamp, _VEHICLE, sonar, _ZERO, turn_message(place.rotation)),
            _transform(stamp, sonar, acoustic, _ZERO, _ACOUSTIC_TURN),
        ]
        messages["/tf_static"] = Message(transforms=mounting)
    messages.update(_motion(stamp, place, options.speed))
    if options.origin:
        messages["fix"] = _fix(stamp, place, options.origin)
    header, axes = header_message(stamp, sonar), X_FORWARD
    messages["image"] = image_message(header, ping.image)
    if options.message == "projected":
        header, axes = header_message(stamp, acoustic), Z_FORWARD
        messages["ping"] = projected_message(
            header, Ping(ping.image, ping.geometry, axes), place.aperture
        )
    mask = np.zeros_like(ping.image)
    for number, truth in enumerate(annotations, 1):
        mask[truth.full_mask(mask.shape)] = number
    truths = (_as_detection(ping, each) for each in annotations)
    messages["ground_truth"] = detections_message(header, truths, axes)
    messages["ground_truth_mask"] = image_message(header, mask)
    kinds = survey_topics(options)
    return [Outgoing(topic, kinds[topic], message) for topic, message in messages.items()]
