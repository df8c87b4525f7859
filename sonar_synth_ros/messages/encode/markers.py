"""Builds markers of contacts and tracks, for RViz and Foxglove. Each array replaces the last."""

from collections.abc import Iterator, Sequence
from types import SimpleNamespace as Message
from typing import Any

import numpy as np

from ...sonar import Result
from ...sonar.palette import Colour, caption, label_colour
from ...track import Measurement, Track
from ...track.measurements import fan_outline
from .fields import header_message, pose_message, quat_message, time_message, vector_message

# The values of `Marker`'s `type` and `action`.
_SPHERE, _LINE_STRIP, _TEXT = 2, 4, 9
_ADD, _DELETE_ALL = 0, 3
# An ellipsoid's radii are this many standard deviations.
_SIGMAS = 2
# A ping's markers last this many nanoseconds, so a silent sonar does not look like a still scene.
_LIFETIME = 2 * 10**9
_NO_BYTES = np.zeros(0, np.uint8)
_DEFAULTS = {
    "ns": "",
    "id": 0,
    "type": 0,
    "action": _ADD,
    "pose": pose_message((0.0, 0.0, 0.0)),
    "scale": vector_message((0.0, 0.0, 0.0)),
    "color": Message(r=0.0, g=0.0, b=0.0, a=0.0),
    "lifetime": time_message(0),
    "frame_locked": False,
    "points": [],
    "colors": [],
    "texture_resource": "",
    "texture": Message(header=header_message(0, ""), format="", data=_NO_BYTES),
    "uv_coordinates": [],
    "text": "",
    "mesh_resource": "",
    "mesh_file": Message(filename="", data=_NO_BYTES),
    "mesh_use_embedded_materials": False,
}

Fields = dict[str, Any]


def _colour_message(colour: Colour, opacity: float) -> Message:
    blue, green, red = (level / 255 for level in colour)
    return Message(r=red, g=green, b=blue, a=opacity)


def _object_markers(
    number: int, target: Measurement | Track, label: str, text: str, opacity: float
) -> Iterator[Fields]:
    """Yields the fields of two markers: a covariance ellipsoid, and a caption."""
    variances, directions = np.linalg.eigh(target.covariance)
    directions *= np.sign(np.linalg.det(directions))  # A rotation must be right-handed.
    yield {
        "ns": "covariance",
        "id": number,
        "type": _SPHERE,
        "pose": pose_message(target.position, quat_message(directions)),
        "scale": vector_message(2 * _SIGMAS * np.sqrt(variances)),
        "color": _colour_message(label_colour(label), opacity),
    }
    yield {
        "ns": "labels",
        "id": number,
        "type": _TEXT,
        "pose": pose_message(target.position),
        "scale": vector_message((0.0, 0.0, max(0.3 * target.size, 0.15))),
        "color": _colour_message((255, 255, 255), 1.0),
        "text": text,
    }


def _marker_array(header: Any, markers: list[Fields], lifetime: int) -> Message:
    """Returns a `MarkerArray` that first deletes all markers. A `lifetime` of 0 is for ever."""
    shared = _DEFAULTS | {"header": header, "lifetime": time_message(lifetime)}
    listed = [{"action": _DELETE_ALL}, *markers]
    return Message(markers=[Message(**shared | each) for each in listed])


def contact_markers(header: Any, result: Result) -> Message:
    """Returns a `MarkerArray` of a ping's fan and its contacts, which are pale until confirmed.

    The ping's geometry must be known in metres.
    """
    outline = fan_outline(result.ping)
    fan: Fields = {
        "ns": "fan",
        "type": _LINE_STRIP,
        "scale": vector_message((0.003 * np.abs(outline).max(), 0.0, 0.0)),
        "color": _colour_message((180, 170, 150), 1.0),
        "points": list(map(vector_message, outline.tolist())),
    }
    markers = [fan]
    for number, (contact, track) in enumerate(zip(result.measurements, result.tracks, strict=True)):
        label, score = contact.detection.label, contact.detection.score
        text = caption(label, score, track.id)
        markers += _object_markers(number, contact, label, text, 0.6 if track.id else 0.2)
    return _marker_array(header, markers, _LIFETIME)


def track_markers(header: Any, tracks: Sequence[Track]) -> Message:
    """Returns a `MarkerArray` of these tracks, which stays until the next replaces it."""
    markers: list[Fields] = []
    for track in tracks:
        text = caption(track.label, track.score, track.id)
        markers += _object_markers(track.id or 0, track, track.label, text, 0.6)
    return _marker_array(header, markers, 0)
