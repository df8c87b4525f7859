"""Builds the `Detection2DArray` of a frame."""

import math
from collections.abc import Iterable
from types import SimpleNamespace as Message
from typing import Any

import numpy as np

from ...sonar import Axes, Detection, Result
from .fields import NO_COVARIANCE, pose_message

# The variance of an angle that is uniform round the circle, in square radians.
_UNKNOWN_ANGLE_VARIANCE = math.pi**2 / 3


def hypothesis_message(
    label: str, score: float, position: np.ndarray, covariance: np.ndarray | None
) -> Message:
    """Returns an `ObjectHypothesisWithPose` at a position in metres.

    `covariance` is the position's, of shape (3, 3), and the orientation is marked as unknown. With
    None, the whole covariance is zeros.
    """
    pose_covariance = NO_COVARIANCE
    if covariance is not None:
        pose_covariance = np.eye(6) * _UNKNOWN_ANGLE_VARIANCE
        pose_covariance[:3, :3] = covariance
    pose = Message(pose=pose_message(position), covariance=pose_covariance.ravel())
    return Message(hypothesis=Message(class_id=label, score=score), pose=pose)


def _detection_message(
    header: Any,
    detection: Detection,
    axes: Axes,
    covariance: np.ndarray | None = None,
    track_id: int | None = None,
) -> Message:
    """Returns a `Detection2D`, whose position is NaN unless both range and bearing are known."""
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
    """Returns a `Detection2DArray` of detections that have no tracks, such as ground truth."""
    listed = [_detection_message(header, each, axes) for each in detections]
    return Message(header=header, detections=listed)


def result_message(header: Any, result: Result) -> Message:
    """Returns the `Detection2DArray` of a pipeline's result, with covariances and track ids."""
    covariances = (each.covariance if each.is_metric else None for each in result.measurements)
    rows = zip(result.detections, covariances, result.ids, strict=True)
    listed = [
        _detection_message(header, detection, result.ping.axes, covariance, track_id)
        for detection, covariance, track_id in rows
    ]
    return Message(header=header, detections=listed)
