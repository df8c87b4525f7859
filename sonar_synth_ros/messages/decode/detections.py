"""Reads a `Detection2DArray`, such as the ground truth in a synthetic bag."""

import math
from typing import Any

import numpy as np

from ...sonar import X_FORWARD, Axes, Detection


def read_detections(message: Any, axes: Axes = X_FORWARD) -> list[Detection]:
    """Returns the detections of a `Detection2DArray`, each with its first hypothesis.

    Range and bearing come from that hypothesis's position, in a frame with these `axes`, and are
    None if it is NaN. A detection with no hypothesis is left out.
    """
    detections = []
    for each in (each for each in message.detections if each.results):
        centre, width, height = each.bbox.center.position, each.bbox.size_x, each.bbox.size_y
        x0, y0 = centre.x - width / 2, centre.y - height / 2
        best, position = each.results[0].hypothesis, each.results[0].pose.pose.position
        vector = np.array([position.x, position.y, position.z])
        polar = math.hypot(*vector), math.degrees(axes.bearings(vector))
        known = () if math.isnan(position.x) else polar
        box = x0, y0, x0 + width, y0 + height
        detections.append(Detection(best.class_id, best.score, box, *known))
    return detections
