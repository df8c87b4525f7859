"""Builds the messages for tracks, class names and point clouds of echoes."""

from collections.abc import Sequence
from types import SimpleNamespace as Message
from typing import Any

import numpy as np

from ...track import Track
from .detections import hypothesis_message
from .fields import header_message, pose_message, vector_message

_FLOAT32 = 7  # This is `PointField.FLOAT32`.
_POINT_FIELDS = [
    Message(name=name, offset=4 * index, datatype=_FLOAT32, count=1)
    for index, name in enumerate(("x", "y", "z", "intensity"))
]


def _track_message(track: Track, frame_id: str) -> Message:
    header = header_message(track.last.stamp or 0, frame_id)
    hypothesis = hypothesis_message(track.label, track.score, track.position, track.covariance)
    box = Message(center=pose_message(track.position), size=vector_message([track.size] * 3))
    return Message(header=header, results=[hypothesis], bbox=box, id=str(track.id))


def tracks_message(header: Any, tracks: Sequence[Track]) -> Message:
    """Returns a `Detection3DArray` of tracks, each with the stamp of its last measurement."""
    detections = [_track_message(track, header.frame_id) for track in tracks]
    return Message(header=header, detections=detections)


def labels_message(
    header: Any, known: Sequence[str], reported: Sequence[str], min_score: float
) -> Message:
    """Returns a `LabelInfo` of the `reported` classes, numbered by their index in `known`."""
    classes = [
        Message(class_id=index, class_name=name)
        for index, name in enumerate(known)
        if name in reported
    ]
    return Message(header=header, class_map=classes, threshold=min_score)


def cloud_message(header: Any, points: np.ndarray) -> Message:
    """Returns a `PointCloud2` from a (count, 4) array of x, y, z and intensity."""
    return Message(
        header=header,
        height=1,
        width=len(points),
        fields=_POINT_FIELDS,
        is_bigendian=False,
        point_step=16,
        row_step=16 * len(points),
        data=points.astype("<f4", copy=False).reshape(-1).view(np.uint8),
        is_dense=True,
    )
