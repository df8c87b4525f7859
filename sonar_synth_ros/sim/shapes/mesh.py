"""Defines triangle meshes, in metres with z up, and the solids that shapes are built from."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

# For each axis, the matrix that takes a row vector's cross product with it.
_CROSS_WITH_AXIS = np.cross(np.eye(3)[None], np.eye(3)[:, None])


@dataclass(frozen=True, eq=False)
class Mesh:
    """A mesh of `vertices` (count, 3), and of `faces` that each hold three vertex indices."""

    vertices: np.ndarray
    faces: np.ndarray
    gain: np.ndarray
    """Each face's reflectivity, relative to its body's."""

    @staticmethod
    def of(vertices: np.ndarray, faces: np.ndarray) -> Mesh:
        """Returns a mesh whose faces all have a gain of 1."""
        return Mesh(vertices, faces, np.ones(len(faces)))

    @staticmethod
    def joined(parts: Iterable[Mesh]) -> Mesh:
        """Returns one mesh that holds all the parts."""
        parts = list(parts)
        starts = np.cumsum([0] + [len(part.vertices) for part in parts[:-1]])
        vertices = np.concatenate([part.vertices for part in parts])
        faces = [part.faces + start for part, start in zip(parts, starts, strict=True)]
        return Mesh(vertices, np.concatenate(faces), np.concatenate([part.gain for part in parts]))

    @property
    def extent(self) -> np.ndarray:
        """The size of the bounding box along x, y and z."""
        return np.ptp(self.vertices.T.copy(), axis=1)

    def scaled(self, factor: ArrayLike) -> Mesh:
        """Returns a copy that is scaled about the origin, by one factor or by one for each axis."""
        return replace(self, vertices=self.vertices * np.asarray(factor))

    def moved(self, offset: ArrayLike) -> Mesh:
        """Returns a copy that is translated by (x, y, z)."""
        return replace(self, vertices=self.vertices + np.asarray(offset))

    def turned(self, roll: float = 0, pitch: float = 0, yaw: float = 0) -> Mesh:
        """Returns a copy that is rotated about the origin. The angles are as for `rotation`."""
        return replace(self, vertices=self.vertices @ rotation(roll, pitch, yaw).T)

    def brightened(self, factor: ArrayLike) -> Mesh:
        """Returns a copy whose gain is multiplied by one factor, or by one for each face."""
        return replace(self, gain=self.gain * np.asarray(factor))

    def grounded(self) -> Mesh:
        """Returns a copy that is centred on the z axis and rests on z = 0."""
        axes = self.vertices.T.copy()
        low, high = axes.min(axis=1), axes.max(axis=1)
        return self.moved((-(low[0] + high[0]) / 2, -(low[1] + high[1]) / 2, -low[2]))


def rotation(roll: float = 0, pitch: float = 0, yaw: float = 0) -> np.ndarray:
    """Returns the matrix that rotates about x, then y, then z, by angles in radians.

    Positive pitch turns x downward.
    """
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
    """Returns the surface through closed rings of points (rings, sides, 3).

    The faces are ordered ring by ring, with two for each cell.
    """
    return Mesh.of(rings.reshape(-1, 3), _ring_faces(*rings.shape[:2]))


@cache
def _circle(sides: int) -> tuple[np.ndarray, np.ndarray]:
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    return np.cos(angles), np.sin(angles)


def lathe(profile: ArrayLike, sides: int = 20) -> Mesh:
    """Returns the surface of revolution about z of a profile of (radius, z) points."""
    radius, z = np.asarray(profile, float).T[:, :, None]
    cos, sin = _circle(sides)
    return skin(np.stack([radius * cos, radius * sin, z + 0 * cos], axis=-1))


def cylinder(radius: float, height: float, sides: int = 20) -> Mesh:
    """Returns a closed cylinder that stands on z = 0."""
    return lathe([(0, 0), (radius, 0), (radius, height), (0, height)], sides)


def cuboid(size: ArrayLike) -> Mesh:
    """Returns a box that stands on z = 0. `size` is one side, or those along x, y and z."""
    return cylinder(math.sqrt(0.5), 1, 4).scaled(size)


@cache
def ball(sides: int = 12) -> Mesh:
    """Returns a sphere of radius 1 about the origin."""
    angles = np.linspace(0, np.pi, sides // 2 + 2)
    return lathe(np.c_[np.sin(angles), -np.cos(angles)], sides)


def tube(path: ArrayLike, radii: ArrayLike, sides: int = 8) -> Mesh:
    """Returns a tube with tapered ends along a path of points, with one radius or one a point."""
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
