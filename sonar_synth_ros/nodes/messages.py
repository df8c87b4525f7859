"""Our results as ROS 2 messages."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesisWithPose

from ..io.images import image_fields
from ..sonar import Detection


def image_message(header: Header, pixels: np.ndarray) -> Image:
    return Image(header=header, **image_fields(pixels))


def _detection_message(header: Header, detection: Detection) -> Detection2D:
    result = ObjectHypothesisWithPose()
    result.hypothesis.class_id, result.hypothesis.score = detection.label, detection.score
    result.pose.pose.orientation.w = 1.0
    position = result.pose.pose.position
    if detection.range_m is None or detection.bearing_deg is None:
        position.x = position.y = position.z = math.nan
    else:
        bearing = math.radians(detection.bearing_deg)
        position.x = detection.range_m * math.cos(bearing)
        position.y = -detection.range_m * math.sin(bearing)
    message = Detection2D(header=header, results=[result])
    x0, y0, x1, y1 = map(float, detection.box)
    message.bbox.center.position.x, message.bbox.center.position.y = (x0 + x1) / 2, (y0 + y1) / 2
    message.bbox.size_x, message.bbox.size_y = x1 - x0, y1 - y0
    return message


def detections_message(header: Header, detections: Iterable[Detection]) -> Detection2DArray:
    listed = [_detection_message(header, each) for each in detections]
    return Detection2DArray(header=header, detections=listed)


def read_detections(message: Detection2DArray) -> list[Detection]:
    detections = []
    for each in message.detections:
        centre, width, height = each.bbox.center.position, each.bbox.size_x, each.bbox.size_y
        x0, y0 = centre.x - width / 2, centre.y - height / 2
        guess, position = each.results[0].hypothesis, each.results[0].pose.pose.position
        place = (
            math.hypot(position.x, position.y),
            math.degrees(math.atan2(-position.y, position.x)),
        )
        known = () if math.isnan(position.x) else place
        detections.append(
            Detection(guess.class_id, guess.score, (x0, y0, x0 + width, y0 + height), *known)
        )
    return detections
