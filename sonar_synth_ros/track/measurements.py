"""Converts a ping's detections, outline and echoes to points in the sonar's frame."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..navigation.pose import Pose
from ..sonar import Detection, FanGeometry, Ping

USUAL_APERTURE = math.radians(20)
"""The vertical aperture in radians that is assumed where none is stated."""
# The standard deviation of a box's centre from its object's, as a share of the box's size.
_CENTRE_SIGMA = 1 / 6


@dataclass(frozen=True, eq=False)
class Measurement:
    """A detection as a point in three dimensions, with its 3x3 covariance.

    `size` is the longer extent of its box. Lengths are in metres if `is_metric`, and otherwise in
    shares of the ping's extent.
    """

    detection: Detection
    position: np.ndarray
    covariance: np.ndarray
    size: float
    is_metric: bool

    def moved(self, pose: Pose) -> Measurement:
        """Returns the measurement transformed by `pose` into that pose's parent frame."""
        position = pose(self.position)
        covariance = pose.rotation @ self.covariance @ pose.rotation.T
        return Measurement(self.detection, position, covariance, self.size, self.is_metric)


def is_metric(ping: Ping) -> bool:
    """Returns whether a ping's geometry gives both ranges and bearings."""
    return None not in ping.geometry.locate(0, 0)


def _polar(ping: Ping, px: np.ndarray, py: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the ranges and bearings of many pixels, as `locate` gives them for one.

    For a ping that is not metric, the ranges are shares of its extent.
    """
    geometry = ping.geometry
    x, y = geometry.to_plane(px, py)
    distances, angles = np.hypot(x, y), np.arctan2(x, y)
    if not is_metric(ping):
        return distances / np.abs(geometry.bounds).max(), angles
    if not isinstance(geometry, FanGeometry):
        return distances, angles
    # Both are linear in what is drawn, so two points of the fan's edge give their scales.
    ends, half = np.array([geometry.inner + 1, geometry.outer]), geometry.half_angle
    edge = geometry.from_plane(ends * math.sin(half), ends * math.cos(half))
    ranges, bearings = np.array(list(map(geometry.locate, *edge)), float).T
    return np.interp(distances, ends, ranges), angles * bearings[1] / half


def measurements_of(
    ping: Ping, detections: Sequence[Detection], aperture: float
) -> list[Measurement]:
    """Returns a measurement in the ping's frame for each detection.

    Each lies in the plane of the fan. Its covariance allows for the object to be anywhere across
    the vertical `aperture`, which is in radians.
    """
    if not detections:
        return []
    x0, y0, x1, y1 = np.array([each.box for each in detections]).T
    x, y = (x0 + x1) / 2, (y0 + y1) / 2
    ranges, bearings = _polar(ping, np.array([x, x0, x1, x, x]), np.array([y, y, y, y0, y1]))
    metric = is_metric(ping)
    if metric:
        ranges[0] = [each.range_m for each in detections]
        bearings[0] = np.radians([each.bearing_deg or 0 for each in detections])
    points = ranges[..., None] * ping.axes.directions(bearings)
    sizes = np.linalg.norm(points[1::2] - points[2::2], axis=2).max(axis=0).clip(min=1e-3)
    up = np.cross(ping.axes.starboard, ping.axes.forward)
    covariances = np.multiply.outer((_CENTRE_SIGMA * sizes) ** 2, np.eye(3))
    # The elevation is uniform across the aperture, so its variance is the width squared over 12.
    covariances += np.multiply.outer((ranges[0] * aperture) ** 2 / 12, np.outer(up, up))
    parts = zip(detections, points[0], covariances, sizes.tolist(), strict=True)
    return [Measurement(*each, metric) for each in parts]


def fan_outline(ping: Ping) -> np.ndarray:
    """Returns a closed line around what a metric ping covers, as (N, 3) points in metres."""
    geometry = ping.geometry
    inner, outer, first, last = geometry.sector  # type: ignore[union-attr]
    arc = np.linspace(first, last, 16)
    angles, distances = np.r_[arc, arc[::-5], first], np.repeat([outer, inner, outer], [16, 4, 1])
    pixels = geometry.from_plane(distances * np.sin(angles), distances * np.cos(angles))
    ranges, bearings = _polar(ping, *pixels)
    return ranges[:, None] * ping.axes.directions(bearings)


def echo_points(ping: Ping, mask: np.ndarray) -> np.ndarray:
    """Returns the pixels of a metric ping that `mask` marks, as an (N, 4) float32 array.

    Each row holds x, y and z in metres in the ping's frame, and the intensity from 0 to 255.
    """
    marked = cv2.findNonZero(mask)
    if marked is None:
        return np.empty((0, 4), np.float32)
    columns, rows = marked.reshape(-1, 2).T.astype(np.intp)
    ranges, bearings = _polar(ping, columns + 0.5, rows + 0.5)
    points = np.empty((len(ranges), 4), np.float32)
    points[:, :3] = ranges[:, None] * ping.axes.directions(bearings)
    points[:, 3] = ping.scaled[rows, columns]
    return points
