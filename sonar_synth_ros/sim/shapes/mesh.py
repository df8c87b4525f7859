"""Triangle meshes, in metres with z up, and the solids that shapes are built from."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

_CROSS_WITH_AXIS = np.cross(np.eye(3)[None], np.eye(3)[:, None])


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: np.ndarray
    faces: np.ndarray
    gain: np.ndarray
    """Each face's reflectivity, relative to its body's."""

    @staticmethod
    def of(vertices: np.ndarray, faces: np.ndarray) -> Mesh:
        return Mesh(vertices, faces, np.ones(len(faces)))

    @staticmethod
    def joined(parts: Iterable[Mesh]) -> Mesh:
        parts = list(parts)
        starts = np.cumsum([0] + [len(part.vertices) for part in parts[:-1]])
        return Mesh(
            np.concatenate([part.vertices for part in parts]),
            np.concatenate([part.faces + start for part, start in zip(parts, starts, strict=True)]),
            np.concatenate([part.gain for part in parts]),
        )

    @property
    def extent(self) -> np.ndarray:
        return np.ptp(self.vertices.T.copy(), axis=1)

    def scaled(self, factor: ArrayLike) -> Mesh:
        return replace(self, vertices=self.vertices * np.asarray(factor))

    def moved(self, offset: ArrayLike) -> Mesh:
        return replace(self, vertices=self.vertices + np.asarray(offset))

    def turned(self, roll: float = 0, pitch: float = 0, yaw: float = 0) -> Mesh:
        return replace(self, vertices=self.vertices @ rotation(roll, pitch, yaw).T)

    def brightened(self, factor: ArrayLike) -> Mesh:
        return replace(self, gain=self.gain * np.asarray(factor))

    def grounded(self) -> Mesh:
        """Centred on the z axis, and resting on z = 0."""
        axes = self.vertices.T.copy()
        low, high = axes.min(axis=1), axes.max(axis=1)
        return self.moved((-(low[0] + high[0]) / 2, -(low[1] + high[1]) / 2, -low[2]))


def rotation(roll: float = 0, pitch: float = 0, yaw: float = 0) -> np.ndarray:
    """About x, then y, then z. Positive pitch turns x downward."""
    (sr, cr), (sp, cp), (sy, cy) = ((math.sin(a), math.cos(a)) for a in (roll, pitch, yaw))
    return np.array(
        [
            [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr],
            [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr],
            [-sp, cp * sr, cp * cr],
        ]
    )


@cache
def _ring_faces(rings: int, sides: int) -> np.ndarray:
    here = np.arange((rings - 1) * sides).reshape(rings - 1, sides)
    beside = np.roll(here, -1, axis=1)
    corners = [here, beside, here + sides, beside, beside + sides, here + sides]
    return np.stack(corners, axis=-1).reshape(-1, 3)


def skin(rings: np.ndarray) -> Mesh:
    """The surface through closed rings of points (rings, sides, 3). Two faces make each cell."""
    return Mesh.of(rings.reshape(-1, 3), _ring_faces(*rings.shape[:2]))


@cache
def _circle(sides: int) -> tuple[np.ndarray, np.ndarray]:
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    return np.cos(angles), np.sin(angles)


def lathe(profile: ArrayLike, sides: int = 20) -> Mesh:
    """A profile of (radius, z) points, spun about z."""
    radius, z = np.asarray(profile, float).T[:, :, None]
    cos, sin = _circle(sides)
    return skin(np.stack([radius * cos, radius * sin, z + 0 * cos], axis=-1))


def cylinder(radius: float, height: float, sides: int = 20) -> Mesh:
    return lathe([(0, 0), (radius, 0), (radius, height), (0, height)], sides)


def cuboid(size: ArrayLike) -> Mesh:
    return cylinder(math.sqrt(0.5), 1, 4).scaled(size)


@cache
def ball(sides: int = 12) -> Mesh:
    """Of radius 1."""
    angles = np.linspace(0, np.pi, sides // 2 + 2)
    return lathe(np.c_[np.sin(angles), -np.cos(angles)], sides)


def tube(path: ArrayLike, radii: ArrayLike, sides: int = 8) -> Mesh:
    """A tube along a path of points, with rounded ends."""
    points = np.asarray(path, float)
    radius = np.broadcast_to(np.asarray(radii, float), len(points))
    padded = np.concatenate([points[:1], points, points[-1:]])
    along = padded[2:] - padded[:-2]
    along /= np.linalg.norm(along, axis=1, keepdims=True) + 1e-12
    # The axis that the path follows least gives a frame that does not twist.
    first = along @ _CROSS_WITH_AXIS[np.abs(along).max(axis=0).argmin()]
    first /= np.linalg.norm(first, axis=1, keepdims=True) + 1e-12
    second = np.cross(along, first)
    cos, sin = _circle(sides)
    outward = first[:, None] * cos[:, None] + second[:, None] * sin[:, None]
    rings = points[:, None] + radius[:, None, None] * outward
    start, end = points[0] - along[0] * radius[0] * 0.7, points[-1] + along[-1] * radius[-1] * 0.7
    return skin(np.concatenate([[np.tile(start, (sides, 1))], rings, [np.tile(end, (sides, 1))]]))
