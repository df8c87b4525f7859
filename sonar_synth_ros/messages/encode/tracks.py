"""Tracks, classes and echoes as messages."""

from collections.abc import Sequence
from types import SimpleNamespace as Message
from typing import Any

import numpy as np

from ...track import Track
from .detections import hypothesis_message
from .fields import header_message, pose_message, vector_message

_FLOAT32 = 7
_POINT_FIELDS = [
    Message(name=name, offset=4 * index, datatype=_FLOAT32, count=1)
    for index, name in enumerate(("x", "y", "z", "intensity"))
]


def tracks_message(header: Any, tracks: Sequence[Track]) -> Message:
    """A `Detection3DArray`. Each track has the stamp of its last sighting."""
    listed = [
        Message(
            header=header_message(track.last.stamp or 0, header.frame_id),
            results=[
                hypothesis_message(track.label, track.score, track.position, track.covariance)
            ],
            bbox=Message(
                center=pose_message(track.position), size=vector_message([track.size] * 3)
            ),
            id=str(track.id),
        )
        for track in tracks
    ]
    return Message(header=header, detections=listed)


def labels_message(
    header: Any, known: Sequence[str], reported: Sequence[str], min_score: float
) -> Message:
    """A `LabelInfo` of the reported classes, numbered as the model numbers them."""
    classes = [
        Message(class_id=index, class_name=name)
        for index, name in enumerate(known)
        if name in reported
    ]
    return Message(header=header, class_map=classes, threshold=min_score)


def cloud_message(header: Any, points: np.ndarray) -> Message:
    """A `PointCloud2` from rows of x, y, z and intensity."""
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
