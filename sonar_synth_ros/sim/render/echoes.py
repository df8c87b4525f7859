"""A scene as one sensor hears it, before noise."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from ...sonar import Annotation
from ..scene import Scene
from ..sensor import Sensor
from ..shapes.mesh import Mesh, cuboid
from . import raster
from .receiver import Receiver
from .salience import acoustic_salience

_MIN_SLICES = 180
_MIN_VISIBILITY = 0.5
_CELLS_TO_SHOW = 600


def lead_over_noise(own: float, cells: int | np.integer) -> float:
    """Speckle averages out over many cells, so a small target must be louder to show."""
    return own / max(1, math.sqrt(_CELLS_TO_SHOW / cells))


@dataclass(frozen=True, eq=False)
class Echoes:
    """Every picture is range bins by beams."""

    bodies: np.ndarray
    """The power of targets, clutter and walls."""
    background: np.ndarray
    """The power of the floor and of multipath."""
    targets: list[tuple[Annotation, float]]
    """Each target in view, and by how much its mean power passes half of other bodies' there."""
    foreground: np.ndarray
    """The cells in which any body echoes."""
    shade: np.ndarray
    """The share of the floor's echo that bodies leave."""

    @cached_property
    def power(self) -> np.ndarray:
        return self.bodies + self.background

    def annotations(self, receiver: Receiver) -> list[Annotation]:
        """A target mostly out of sight, or drowned by noise and other echoes, is difficult."""
        annotations = []
        for found, lead in self.targets:
            x0, y0, x1, y1 = map(round, found.box)
            overlay = float(self.background[y0:y1, x0:x1][found.mask].mean()) / 2
            masking = receiver.masking(self.power, found.box)
            clarity = max((lead - overlay) / masking, 0)
            seen = found.visibility
            salience = acoustic_salience(found.label, max(lead, 0) / (masking + overlay), seen)
            if clarity <= 1:
                seen = min(seen, clarity * _MIN_VISIBILITY)
            difficult = seen < _MIN_VISIBILITY
            annotations.append(
                replace(found, visibility=seen, difficult=difficult, salience=salience)
            )
        return annotations


def render_echoes(scene: Scene, sensor: Sensor) -> Echoes:
    # Targets come last, so that they win where slices are merged.
    bodies = sorted(scene.bodies, key=lambda body: body.label is not None)
    # The renderer needs one face at least: this one has no area.
    mesh = Mesh.joined([body.mesh for body in bodies] or [cuboid(0)])
    face_counts = [len(body.mesh.faces) for body in bodies] or [len(mesh.faces)]
    materials = [[*body.material, body.label is not None] for body in bodies] or [[0.0] * 14]
    # Wide beams are rendered as several slices each.
    slices = math.ceil(_MIN_SLICES / sensor.beams)
    power, floor, owner, shade, tally = raster.render(
        sensor.to_own_frame(mesh.vertices),
        mesh.faces,
        mesh.gain,
        np.repeat(np.arange(len(face_counts)), face_counts),
        np.array(materials, float),
        scene.floor.tiles,
        scene.floor.placement,
        scene.floor.reflectivity / math.tan(max(sensor.tilt, 0.15)) ** 2,
        scene.floor.mirror,
        np.array(sensor.position),
        sensor.axes,
        sensor.fov,
        sensor.window,
        *sensor.vertical_pattern(),
        sensor.beams * slices,
        sensor.bins,
    )
    if slices > 1:
        power, floor = (each.reshape(sensor.beams, slices, -1).mean(1) for each in (power, floor))
        owner = owner.reshape(sensor.beams, slices, -1).max(axis=1)
    power, floor, owner = map(cv2.transpose, (power, floor, owner))

    targets = []
    for index, body in enumerate(bodies):
        if body.label is None or not (cells := np.count_nonzero(mask := owner == index + 1)):
            continue
        in_view = float(sensor.sees(body.mesh.vertices, 0.7).mean())
        visibility = min(in_view, tally[index, raster.SEEN] / tally[index, raster.COVERED])
        found = Annotation.from_mask(body.label, mask, visibility=float(visibility))
        own = tally[index, raster.ENERGY] / slices / cells
        targets.append((found, lead_over_noise(own, cells) - (power[mask].mean() - own) / 2))
    return Echoes(power, floor, targets, owner > 0, shade[slices // 2 :: slices].T)
