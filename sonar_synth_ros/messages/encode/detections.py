"""Builds the `Detection2DArray` of a frame."""

import math
from collections.abc import Iterable
from types import SimpleNamespace as Message
from typing import Any

import numpy as np

from ...sonar import Axes, Detection, Result
from .fields import NO_COVARIANCE, pose_message

# The variance of an angle that is uniform round the circle.
_ANY_ANGLE = math.pi**2 / 3


def hypothesis_message(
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
    header: Any,
    detection: Detection,
    axes: Axes,
    covariance: np.ndarray | None = None,
    track_id: int | None = None,
) -> Message:
    if detection.range_m is None or detection.bearing_deg is None:
        position = np.full(3, math.nan)
    else:
        position = detection.range_m * axes.directions(math.radians(detection.bearing_deg))
    hypotheses = (detection.label, detection.score), *detection.runners_up
    results = [hypothesis_message(*each, position, covariance) for each in hypotheses]
    x0, y0, x1, y1 = detection.box
    centre = Message(position=Message(x=(x0 + x1) / 2, y=(y0 + y1) / 2), theta=0.0)
    box = Message(center=centre, size_x=x1 - x0, size_y=y1 - y0)
    return Message(header=header, results=results, bbox=box, id=str(track_id or ""))


def detections_message(header: Any, detections: Iterable[Detection], axes: Axes) -> Message:
    """Returns the array of detections that have no tracks, such as ground truth."""
    listed = [_detection_message(header, each, axes) for each in detections]
    return Message(header=header, detections=listed)


def result_message(header: Any, result: Result) -> Message:
    """Returns the array of a pipeline's result, with covariances and track ids."""
    covariances = (each.covariance if each.is_metric else None for each in result.measurements)
    listed = [
        _detection_message(header, detection, result.ping.axes, covariance, track_id)
        for detection, covariance, track_id in zip(
            result.detections, covariances, result.ids, strict=True
        )
    ]
    return Message(header=header, detections=listed)
