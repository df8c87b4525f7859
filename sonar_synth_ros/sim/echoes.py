"""A scene as one sensor hears it, before noise."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..sonar import Annotation
from . import raster
from .mesh import Mesh, cuboid
from .receiver import Receiver
from .scene import Scene
from .sensor import Sensor

_MIN_SLICES = 180
_MIN_VISIBILITY = 0.5
_CELLS_TO_SHOW = 600


@dataclass(frozen=True, eq=False)
class Echoes:
    power: np.ndarray
    """Range bins by beams."""
    targets: list[tuple[Annotation, float]]
    """Each target in view, and by how much its mean power passes half of what overlays it."""
    foreground: np.ndarray
    """The cells in which any body echoes."""
    shade: np.ndarray
    """The share of the floor's echo that bodies leave."""

    def annotations(self, receiver: Receiver) -> list[Annotation]:
        """A target mostly out of sight, or drowned by noise and other echoes, is difficult."""
        annotations = []
        for found, lead in self.targets:
            clarity = max(lead / receiver.masking(self.power, found.box), 0)
            seen = (
                found.visibility
                if clarity > 1
                else min(found.visibility, clarity * _MIN_VISIBILITY)
            )
            annotations.append(replace(found, visibility=seen, difficult=seen < _MIN_VISIBILITY))
        return annotations


def hear(scene: Scene, sensor: Sensor) -> Echoes:
    # Targets come last, so that they win where slices are merged.
    bodies = sorted(scene.bodies, key=lambda body: body.label is not None)
    # The renderer needs one face at least: this one has no area.
    mesh = Mesh.joined([body.mesh for body in bodies] or [cuboid(0)])
    face_counts = [len(body.mesh.faces) for body in bodies] or [len(mesh.faces)]
    materials = [[*body.material, body.label is not None] for body in bodies] or [[0.0] * 14]
    # Wide beams are rendered as several slices each.
    slices = math.ceil(_MIN_SLICES / sensor.beams)
    power, owner, shade, tally = raster.render(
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
        power = power.reshape(sensor.beams, slices, -1).mean(axis=1)
        owner = owner.reshape(sensor.beams, slices, -1).max(axis=1)
    power, owner = cv2.transpose(power), cv2.transpose(owner)

    targets = []
    for index, body in enumerate(bodies):
        if body.label is None or not (cells := np.count_nonzero(mask := owner == index + 1)):
            continue
        in_view = float(sensor.sees(body.mesh.vertices, 0.7).mean())
        visibility = min(in_view, tally[index, raster.SEEN] / tally[index, raster.COVERED])
        found = Annotation.from_mask(body.label, mask, visibility=float(visibility))
        own = tally[index, raster.ENERGY] / slices / cells
        # Speckle averages out over many cells, so a small target must be louder to show.
        plain = own / max(1, math.sqrt(_CELLS_TO_SHOW / cells))
        targets.append((found, plain - (power[mask].mean() - own) / 2))
    return Echoes(power, targets, owner > 0, shade[slices // 2 :: slices].T)
