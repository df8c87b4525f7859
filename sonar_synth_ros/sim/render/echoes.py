"""Renders a scene's clean echoes, before the receiver adds noise."""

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
from .salience import MIN_VISIBILITY, acoustic_salience

# A sonar with fewer beams than this has each one rendered as several slices.
_MIN_SLICES = 180
# A target with fewer cells than this is harder to see through speckle.
_CELLS_TO_SHOW = 600
# A vertex counts as in view within this many vertical beam widths of the beam's axis.
_IN_VIEW_APERTURES = 0.7


def effective_power(mean_power: float, cells: int | np.integer) -> float:
    """Returns a target's mean power, reduced if it covers few cells.

    Speckle averages out over many cells, so a small target must echo more strongly to show.
    """
    return mean_power / max(1, math.sqrt(_CELLS_TO_SHOW / cells))


@dataclass(frozen=True, eq=False)
class Echoes:
    """The clean echoes of a scene, and its targets. Every image is range bins by beams."""

    bodies: np.ndarray
    """The power of targets, clutter and walls."""
    background: np.ndarray
    """The power of the floor and of multipath."""
    targets: list[tuple[Annotation, float]]
    """Each target in view, with its signal excess: its `effective_power`, less half the mean
    power of other bodies in its cells."""
    foreground: np.ndarray
    """The mask of the cells in which any body echoes."""
    shade: np.ndarray
    """The share of the floor's echo that the bodies' shadows leave in each cell."""

    @cached_property
    def power(self) -> np.ndarray:
        """The total power of bodies and background."""
        return self.bodies + self.background

    def annotations(self, receiver: Receiver) -> list[Annotation]:
        """Returns the targets' annotations, with their visibility and salience for this receiver.

        A target that is mostly out of sight, or masked by noise and other echoes, is difficult.
        """
        annotations = []
        for truth, excess in self.targets:
            x0, y0, x1, y1 = map(round, truth.box)
            reverberation = float(self.background[y0:y1, x0:x1][truth.mask].mean()) / 2
            masking = receiver.masking(self.power, truth.box)
            snr = max((excess - reverberation) / masking, 0)
            seen = truth.visibility
            salience = acoustic_salience(
                truth.label, max(excess, 0) / (masking + reverberation), seen
            )
            if snr <= 1:
                seen = min(seen, snr * MIN_VISIBILITY)
            rated = replace(truth, visibility=seen, salience=salience)
            annotations.append(replace(rated, difficult=seen < MIN_VISIBILITY))
        return annotations


def render_echoes(scene: Scene, sensor: Sensor) -> Echoes:
    """Returns the clean echoes of the scene, as the sensor receives them."""
    # Targets come last, so that they win where slices are merged.
    bodies = sorted(scene.bodies, key=lambda body: body.label is not None)
    # The renderer needs one face at least: this one has no area.
    mesh = Mesh.joined([body.mesh for body in bodies] or [cuboid(0)])
    face_counts = [len(body.mesh.faces) for body in bodies] or [len(mesh.faces)]
    materials = [[*body.material, body.label is not None] for body in bodies] or [[0.0] * 14]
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
        in_view = float(sensor.sees(body.mesh.vertices, _IN_VIEW_APERTURES).mean())
        visibility = min(in_view, tally[index, raster.SEEN] / tally[index, raster.COVERED])
        truth = Annotation.from_mask(body.label, mask, visibility=float(visibility))
        own = tally[index, raster.ENERGY] / slices / cells
        targets.append((truth, effective_power(own, cells) - (power[mask].mean() - own) / 2))
    return Echoes(power, floor, targets, owner > 0, shade[slices // 2 :: slices].T)
