"""Our types as messages, for topics and bags alike. `typestore.serialize` makes bytes of them."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from types import SimpleNamespace as Message
from typing import Any, NamedTuple

import numpy as np

from ..sonar import X_FORWARD, Axes, Detection, Ping, PolarGeometry, to_polar
from ..track import Sighting
from ..track.contacts import USUAL_APERTURE
from ..track.pose import quaternion_of
from .definitions import SAMPLE_TYPES
from .images import image_fields

NO_COVARIANCE = np.zeros(36)
NO_TURN = Message(x=0.0, y=0.0, z=0.0, w=1.0)
# The variance of an angle that is uniform round the circle.
_ANY_ANGLE = math.pi**2 / 3


class Outgoing(NamedTuple):
    topic: str
    kind: str
    message: Any


def is_latched(topic: str) -> bool:
    return topic.rpartition("/")[2] == "tf_static"


def time_message(nanoseconds: int) -> Message:
    return Message(sec=nanoseconds // 10**9, nanosec=nanoseconds % 10**9)


def header_message(stamp: int, frame_id: str) -> Message:
    return Message(stamp=time_message(stamp), frame_id=frame_id)


def vector_message(values: Sequence[float] | np.ndarray) -> Message:
    return Message(x=values[0], y=values[1], z=values[2])


def image_message(header: Any, pixels: np.ndarray) -> Message:
    return Message(header=header, is_bigendian=0, **image_fields(pixels))


@lru_cache(maxsize=4)
def _tables(geometry: PolarGeometry, axes: Axes) -> tuple[np.ndarray, ...]:
    """Ranges, the beams' widths, and their directions' components."""
    bearings = np.array(geometry.bearings)
    widths = np.abs(np.gradient(bearings)).astype(np.float32)
    return np.array(geometry.ranges, np.float32), widths, axes.directions(bearings).ravel()


def projected_message(header: Any, ping: Ping, aperture: float = USUAL_APERTURE) -> Message:
    """A polar ping of known geometry as a `ProjectedSonarImage`, along its own axes.

    Viewers read its vertical aperture without checking that there is one.
    """
    geometry = ping.geometry
    assert isinstance(geometry, PolarGeometry)
    samples = to_polar(ping.image, geometry)
    ranges, widths, directions = _tables(geometry, ping.axes)
    info = Message(
        frequency=0.0,
        sound_speed=0.0,
        tx_beamwidths=np.full_like(widths, aperture),
        rx_beamwidths=widths,
    )
    image = Message(
        is_bigendian=False,
        dtype=SAMPLE_TYPES.index(samples.dtype.name),
        beam_count=len(widths),
        data=samples.reshape(-1).view(np.uint8),
    )
    return Message(
        header=header,
        ping_info=info,
        direction_count=len(widths),
        beam_directions=directions,
        ranges=ranges,
        image=image,
    )


def pose_message(position: Sequence[float] | np.ndarray, turn: Message = NO_TURN) -> Message:
    return Message(position=vector_message(position), orientation=turn)


def turn_message(rotation: np.ndarray) -> Message:
    x, y, z, w = quaternion_of(rotation)
    return Message(x=x, y=y, z=z, w=w)


def result_message(
    label: str, score: float, position: np.ndarray, covariance: np.ndarray | None
) -> Message:
    """The covariance is the position's. Nothing is known of the orientation."""
    spread = NO_COVARIANCE
    if covariance is not None:
        spread = np.eye(6) * _ANY_ANGLE
        spread[:3, :3] = covariance
    return Message(
        hypothesis=Message(class_id=label, score=score),
        pose=Message(pose=pose_message(position), covariance=spread.ravel()),
    )


def _detection_message(
    header: Any, detection: Detection, axes: Axes, sighting: Sighting | None
) -> Message:
    if detection.range_m is None or detection.bearing_deg is None:
        position = np.full(3, math.nan)
    else:
        position = detection.range_m * axes.directions(math.radians(detection.bearing_deg))
    covariance = sighting.contact.covariance if sighting and sighting.contact.is_metric else None
    hypotheses = (detection.label, detection.score), *detection.runners_up
    results = [result_message(*each, position, covariance) for each in hypotheses]
    x0, y0, x1, y1 = detection.box
    centre = Message(position=Message(x=(x0 + x1) / 2, y=(y0 + y1) / 2), theta=0.0)
    box = Message(center=centre, size_x=x1 - x0, size_y=y1 - y0)
    number = sighting and sighting.track.id
    return Message(header=header, results=results, bbox=box, id=str(number or ""))


def detections_message(
    header: Any,
    detections: Iterable[Detection],
    axes: Axes = X_FORWARD,
    sightings: Sequence[Sighting] = (),
) -> Message:
    """Sightings, one for each detection, add ids and covariances."""
    pairs = itertools.zip_longest(detections, sightings)
    listed = [_detection_message(header, each, axes, sighting) for each, sighting in pairs]
    return Message(header=header, detections=listed)


def read_detections(message: Any, axes: Axes = X_FORWARD) -> list[Detection]:
    detections = []
    for each in (each for each in message.detections if each.results):
        centre, width, height = each.bbox.center.position, each.bbox.size_x, each.bbox.size_y
        x0, y0 = centre.x - width / 2, centre.y - height / 2
        guess, position = each.results[0].hypothesis, each.results[0].pose.pose.position
        vector = np.array([position.x, position.y, position.z])
        place = math.hypot(*vector), math.degrees(axes.bearings(vector))
        known = () if math.isnan(position.x) else place
        detections.append(
            Detection(guess.class_id, guess.score, (x0, y0, x0 + width, y0 + height), *known)
        )
    return detections
