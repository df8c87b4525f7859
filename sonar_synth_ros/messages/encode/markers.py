"""Contacts and tracks as markers, for RViz and Foxglove. Each array replaces the last."""

from collections.abc import Iterator, Sequence
from types import SimpleNamespace as Message
from typing import Any

import numpy as np

from ...sonar import Result
from ...sonar.palette import Colour, caption, label_colour
from ...track import Measurement, Track
from ...track.measurements import fan_outline
from .fields import header_message, pose_message, time_message, turn_message, vector_message

_SPHERE, _LINE_STRIP, _TEXT = 2, 4, 9
_ADD, _DELETE_ALL = 0, 3
_SIGMAS = 2
# Nanoseconds. A ping's markers fade, so that a silent sonar does not look like a still scene.
_LIFETIME = 2 * 10**9
_NO_BYTES = np.zeros(0, np.uint8)
_BLANK = {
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


def _tint(colour: Colour, opacity: float) -> Message:
    blue, green, red = (level / 255 for level in colour)
    return Message(r=red, g=green, b=blue, a=opacity)


def _spot(
    number: int, spot: Measurement | Track, label: str, text: str, opacity: float
) -> Iterator[Fields]:
    """An ellipsoid of its covariance, and its name."""
    variances, directions = np.linalg.eigh(spot.covariance)
    directions *= np.sign(np.linalg.det(directions))
    yield {
        "ns": "covariance",
        "id": number,
        "type": _SPHERE,
        "pose": pose_message(spot.position, turn_message(directions)),
        "scale": vector_message(2 * _SIGMAS * np.sqrt(variances)),
        "color": _tint(label_colour(label), opacity),
    }
    yield {
        "ns": "labels",
        "id": number,
        "type": _TEXT,
        "pose": pose_message(spot.position),
        "scale": vector_message((0.0, 0.0, max(0.3 * spot.size, 0.15))),
        "color": _tint((255, 255, 255), 1.0),
        "text": text,
    }


def _array(header: Any, markers: list[Fields], lifetime: int) -> Message:
    shared = _BLANK | {"header": header, "lifetime": time_message(lifetime)}
    listed = [{"action": _DELETE_ALL}, *markers]
    return Message(markers=[Message(**shared | each) for each in listed])


def contact_markers(header: Any, result: Result) -> Message:
    """Of a metric ping: its fan, and its contacts, which are pale until confirmed."""
    outline = fan_outline(result.ping)
    markers: list[Fields] = [
        {
            "ns": "fan",
            "type": _LINE_STRIP,
            "scale": vector_message((0.003 * np.abs(outline).max(), 0.0, 0.0)),
            "color": _tint((180, 170, 150), 1.0),
            "points": list(map(vector_message, outline.tolist())),
        }
    ]
    for number, (contact, track) in enumerate(zip(result.measurements, result.tracks, strict=True)):
        label, score = contact.detection.label, contact.detection.score
        text = caption(label, score, track.id)
        markers += _spot(number, contact, label, text, 0.6 if track.id else 0.2)
    return _array(header, markers, _LIFETIME)


def track_markers(header: Any, tracks: Sequence[Track]) -> Message:
    markers: list[Fields] = []
    for track in tracks:
        text = caption(track.label, track.score, track.id)
        markers += _spot(track.id or 0, track, track.label, text, 0.6)
    return _array(header, markers, 0)
