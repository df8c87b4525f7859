"""Reads a `Detection2DArray`, such as the ground truth in a synthetic bag."""

import math
from typing import Any

import numpy as np

from ...sonar import X_FORWARD, Axes, Detection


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
