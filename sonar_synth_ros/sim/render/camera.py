"""Renders a scene with a depth camera like UWSim's."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numba
import numpy as np
from numpy.random import Generator

from ...sonar import Annotation, Pinhole
from ..sampling import chance
from ..scene import Scene
from ..sensor import Sensor
from ..shapes.mesh import rotation
from .raster import layer_at
from .salience import MIN_VISIBILITY


@numba.njit(cache=True, error_model="numpy")
def _draw_floor(
    depth: np.ndarray,
    lens: tuple[float, float, float, float],
    position: np.ndarray,
    axes: np.ndarray,
    tiles: np.ndarray,
    placement: np.ndarray,
) -> None:
    """Writes the floor's depth into `depth`. `lens` holds fx, fy, cx and cy in pixels."""
    fx, fy, cx, cy = lens
    for row in range(depth.shape[0]):
        for column in range(depth.shape[1]):
            left, up = (cx - column) / fx, (cy - row) / fy
            x = axes[0, 0] + left * axes[0, 1] + up * axes[0, 2]
            y = axes[1, 0] + left * axes[1, 1] + up * axes[1, 2]
            fall = -(axes[2, 0] + left * axes[2, 1] + up * axes[2, 2])
            if fall > 0:
                flat = position[2] / fall
                floor_x, floor_y = position[0] + flat * x, position[1] + flat * y
                relief = layer_at(tiles, placement, 0, floor_x, floor_y)
                depth[row, column] = flat - relief / fall


@numba.njit(cache=True, error_model="numpy")
def _draw_body(
    depth: np.ndarray, owner: np.ndarray, body: int, points: np.ndarray, faces: np.ndarray
) -> int:
    """Rasterises a body into `depth`, and writes its number into `owner` where it is nearest.

    `points` holds each vertex's column, row and 1 / depth. Returns the number of pixels that the
    body would cover if nothing hid it.
    """
    covered = np.zeros(depth.shape, np.bool_)
    for a, b, c in faces:
        (x0, y0, w0), (x1, y1, w1), (x2, y2, w2) = points[a], points[b], points[c]
        area = (x1 - x0) * (y2 - y0) - (x2 - x0) * (y1 - y0)
        if min(w0, w1, w2) <= 0 or abs(area) < 1e-9:
            continue
        top, bottom = max(min(y0, y1, y2), 0), min(max(y0, y1, y2), depth.shape[0] - 1)
        left, right = max(min(x0, x1, x2), 0), min(max(x0, x1, x2), depth.shape[1] - 1)
        for row in range(math.ceil(top), math.floor(bottom) + 1):
            for column in range(math.ceil(left), math.floor(right) + 1):
                u = ((column - x0) * (y2 - y0) - (x2 - x0) * (row - y0)) / area
                v = ((x1 - x0) * (row - y0) - (column - x0) * (y1 - y0)) / area
                if u >= 0 and v >= 0 and u + v <= 1:
                    covered[row, column] = True
                    distance = 1 / (w0 + u * (w1 - w0) + v * (w2 - w0))
                    if distance < depth[row, column]:
                        depth[row, column], owner[row, column] = distance, body
    return int(covered.sum())


@dataclass(frozen=True, eq=False)
class DepthFrame:
    """A depth image, with its intrinsics and ground truth."""

    depth: np.ndarray
    """Each pixel's depth in metres along the optical axis. It is +inf past the far plane."""
    lens: Pinhole
    annotations: list[Annotation]
    foreground: np.ndarray
    """The mask of the pixels that show any body."""


@dataclass(frozen=True, eq=False)
class Camera:
    """A pinhole depth camera and its pose in the world. `shape` is its image's height and width."""

    shape: tuple[int, int]
    lens: Pinhole
    position: np.ndarray
    axes: np.ndarray
    """The rotation from the camera's frame (x along the view, y left, z up) to the world's."""
    far: float
    """The distance of the far plane, in metres."""

    @staticmethod
    def random(rng: Generator, sensor: Sensor, scene: Scene) -> Camera:
        """Draws a camera that looks steeply down on the sonar's view, as a sonar image seems to."""
        shape = sensor.bins, sensor.beams
        lens = Pinhole.centred(shape, math.radians(rng.uniform(30, 64)))
        axes = rotation(rng.normal(0, 0.03), math.radians(rng.uniform(70, 90)))
        targets = [body.centre for body in scene.bodies if body.label]
        middle = sum(sensor.window) / 2, 0, 0
        aim = np.array(targets[0] if targets and chance(rng, 0.9) else middle)
        aim = aim + np.r_[rng.uniform(-0.25, 0.25, 2) * sensor.length * shape / max(shape), -aim[2]]
        distance = sensor.length * lens.fy / shape[0]
        return Camera(shape, lens, aim - distance * axes[:, 0], axes, 2 * distance)

    def render(self, scene: Scene) -> DepthFrame:
        """Renders the scene's depth image, and annotates the targets that show in it."""
        lens, floor = self.lens, scene.floor
        depth, owner = np.full(self.shape, np.inf, np.float32), np.zeros(self.shape, np.uint8)
        intrinsics = lens.fx, lens.fy, lens.cx, lens.cy
        _draw_floor(depth, intrinsics, self.position, self.axes, floor.tiles, floor.placement)
        targets = []
        for number, body in enumerate(scene.bodies, 1):
            ahead, left, up = ((body.mesh.vertices - self.position) @ self.axes).T
            columns, rows = lens.cx - lens.fx * left / ahead, lens.cy - lens.fy * up / ahead
            points = np.c_[columns, rows, 1 / ahead]
            covered = _draw_body(depth, owner, number, points, body.mesh.faces)
            in_view = ((points[:, :2] >= 0) & (points[:, :2] < self.shape[::-1])).all(axis=1).mean()
            if body.label:
                targets.append((number, body.label, in_view / max(covered, 1)))
        beyond = depth > self.far
        depth[beyond], owner[beyond] = np.inf, 0
        annotations = []
        for number, label, share_per_pixel in targets:
            if pixels := np.count_nonzero(mask := owner == number):
                seen = float(pixels * share_per_pixel)
                is_hidden = seen < MIN_VISIBILITY
                truth = Annotation.from_mask(label, mask, difficult=is_hidden, visibility=seen)
                annotations.append(truth)
        return DepthFrame(depth, lens, annotations, owner > 0)
