"""Rigid motions."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from ..sonar import Axes


def _turn(vector: Sequence[float] | np.ndarray) -> np.ndarray:
    return cv2.Rodrigues(np.array(vector, float))[0]


def quaternion_of(rotation: np.ndarray) -> tuple[float, float, float, float]:
    """x, y, z, w."""
    turn = cv2.Rodrigues(rotation)[0].ravel()
    angle = float(np.linalg.norm(turn))
    x, y, z = (turn * np.sinc(angle / (2 * math.pi)) / 2).tolist()
    return x, y, z, math.cos(angle / 2)


@dataclass(frozen=True, eq=False)
class Pose:
    """Takes points from a frame into its parent's."""

    rotation: np.ndarray = field(default_factory=lambda: np.eye(3))
    shift: np.ndarray = field(default_factory=lambda: np.zeros(3))

    @staticmethod
    def of_quaternion(shift: Sequence[float], quaternion: Sequence[float]) -> Pose:
        *axis, w = quaternion
        sine = math.hypot(*axis)
        scale = 2 * math.atan2(sine, w) / sine if sine else 0
        return Pose(_turn([scale * each for each in axis]), np.array(shift, float))

    @staticmethod
    def of_angles(shift: Sequence[float], degrees: Sequence[float]) -> Pose:
        """Roll, pitch and yaw about the parent's fixed axes, as in URDF."""
        roll, pitch, yaw = map(_turn, np.diag(np.radians(degrees)))
        return Pose(yaw @ pitch @ roll, np.array(shift, float))

    @staticmethod
    def of_head(axes: Axes) -> Pose:
        """The sonar's head, X forward and Y to port, in a frame where its fan lies on `axes`."""
        forward, port = np.array(axes.forward), -np.array(axes.starboard)
        return Pose(np.array([forward, port, np.cross(forward, port)]).T)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return points @ self.rotation.T + self.shift

    def __matmul__(self, other: Pose) -> Pose:
        return Pose(self.rotation @ other.rotation, self(other.shift))

    def inverse(self) -> Pose:
        return Pose(self.rotation.T, -self.shift @ self.rotation)

    def toward(self, other: Pose, share: float) -> Pose:
        """At a steady speed and rate of turn. A share above 1 goes on past `other`."""
        turn = cv2.Rodrigues(self.rotation.T @ other.rotation)[0]
        shift = self.shift + share * (other.shift - self.shift)
        return Pose(self.rotation @ _turn(share * turn), shift)
