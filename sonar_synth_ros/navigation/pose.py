"""Defines `Pose`, a rigid transform in three dimensions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..errors import SonarError
from ..sonar import Axes


def _rotation() -> Any:
    """Returns SciPy's `Rotation`, imported late since that takes a quarter of a second."""
    from scipy.spatial.transform import Rotation

    return Rotation


def quaternion_of(rotation: np.ndarray) -> list[float]:
    """Returns a rotation matrix as the quaternion x, y, z, w, with w not negative."""
    return _rotation().from_matrix(rotation).as_quat(canonical=True).tolist()


@dataclass(frozen=True, eq=False)
class Pose:
    """A rigid transform that takes points from a frame into its parent frame.

    `rotation` is a 3x3 matrix, and `translation` is in metres. `a @ b` applies `b` first.
    """

    rotation: np.ndarray = field(default_factory=lambda: np.eye(3))
    translation: np.ndarray = field(default_factory=lambda: np.zeros(3))

    @staticmethod
    def from_quaternion(translation: Sequence[float], quaternion: Sequence[float]) -> Pose:
        """Returns the pose of a translation and a quaternion x, y, z, w."""
        return Pose(_rotation().from_quat(quaternion).as_matrix(), np.array(translation, float))

    @staticmethod
    def from_angles(translation: Sequence[float], degrees: Sequence[float]) -> Pose:
        """Returns the pose of a translation and a roll, pitch and yaw in degrees.

        The angles are about the parent's fixed axes, as in URDF.
        """
        turn = _rotation().from_euler("xyz", degrees, degrees=True)
        return Pose(turn.as_matrix(), np.array(translation, float))

    @staticmethod
    def from_matrix(matrix: np.ndarray) -> Pose:
        """Returns the pose of a homogeneous 4x4 matrix, or raises `SonarError` if it is none."""
        matrix = np.array(matrix, float)
        is_homogeneous = matrix.shape == (4, 4) and np.allclose(matrix[3], (0, 0, 0, 1))
        if is_homogeneous and np.isfinite(matrix).all():
            rotation = matrix[:3, :3]
            if np.allclose(rotation @ rotation.T, np.eye(3), atol=0.01):
                return Pose(rotation, matrix[:3, 3])
        raise SonarError("a pose is a 4x4 matrix of a rotation and a translation")

    @staticmethod
    def from_axes(axes: Axes) -> Pose:
        """Returns the pose of the sonar's head in a frame where its fan lies on `axes`.

        The head's own frame has X forward and Y to port.
        """
        forward, port = np.array(axes.forward), -np.array(axes.starboard)
        return Pose(np.array([forward, port, np.cross(forward, port)]).T)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """Transforms points of the shape (..., 3) into the parent frame."""
        return points @ self.rotation.T + self.translation

    def __matmul__(self, other: Pose) -> Pose:
        return Pose(self.rotation @ other.rotation, self(other.translation))

    def inverse(self) -> Pose:
        """Returns the transform from the parent frame back into this one."""
        return Pose(self.rotation.T, -self.translation @ self.rotation)

    def interpolate(self, other: Pose, share: float) -> Pose:
        """Returns the pose `share` of the way to `other`, at a steady speed and rate of turn.

        A share above 1 extrapolates past `other`.
        """
        turn = _rotation().from_matrix(self.rotation.T @ other.rotation).as_rotvec()
        translation = self.translation + share * (other.translation - self.translation)
        return Pose(self.rotation @ _rotation().from_rotvec(share * turn).as_matrix(), translation)
