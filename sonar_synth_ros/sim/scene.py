"""Random scenes: targets and unlabelled clutter on or above a floor."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from .config import SimConfig
from .draws import chance, decibels, log_uniform
from .floor import Floor
from .mesh import Mesh, cuboid
from .raster import layer_at
from .sensor import Sensor
from .shapes import SHAPES
from .targets import Target

_CLUTTER_VARIANTS = 1000
_CLUTTER_WEIGHTS = {
    "rock": 4, "rubble": 3, "can": 3, "bottle": 3, "box": 3, "pipe": 3, "chain": 3, "propeller": 2,
    "junk": 4,
    "rope": 1, "sphere": 1, "valve": 1, "plate": 1, "frame": 1, "piling": 1, "weed": 1, "fish": 1,
}  # fmt: skip
_SPRAWLING = ("chain", "rope", "pipe", "rubble", "fish", "driftwood")


class Material(NamedTuple):
    diffuse: float
    falloff: float
    """The power of the cosine of incidence."""
    glint: float
    glint_sharpness: float
    mottle: float
    mottle_cells: float
    """Texture cells a metre."""
    ringing: float
    """The share of the echo that trails off behind."""
    inner_echo: float
    inner_delay: float

    @staticmethod
    def random(rng: Generator, size: float, loudest_db: float) -> Material:
        diffuse = decibels(rng, -6, loudest_db)
        return Material(
            diffuse=diffuse,
            falloff=rng.uniform(0.2, 2),
            glint=diffuse * decibels(rng, -8, 10),
            glint_sharpness=log_uniform(rng, 6, 60),
            mottle=rng.uniform(0.1, 1.2),
            mottle_cells=log_uniform(rng, 12, 60) / size,
            ringing=decibels(rng, -16, -4) if chance(rng, 0.25) else 0.0,
            inner_echo=decibels(rng, -18, -4) if chance(rng, 0.35) else 0.0,
            inner_delay=size * rng.uniform(0.05, 0.35),
        )


@dataclass(frozen=True, eq=False)
class Body:
    """A placed object. Clutter has a shape but no label."""

    shape: str
    label: str | None
    mesh: Mesh
    material: Material
    centre: np.ndarray
    radius: float


@cache
def _clutter_mesh(shape: str, variant: int) -> Mesh:
    mesh = SHAPES[shape](np.random.default_rng([variant, *shape.encode()]))
    return mesh.grounded().scaled(1 / mesh.extent.max())


@dataclass
class Scene:
    floor: Floor
    bodies: list[Body] = field(default_factory=list)

    def place(
        self,
        rng: Generator,
        sensor: Sensor,
        mesh: Mesh,
        shape: str,
        label: str | None = None,
        *,
        mid_water: bool = False,
        faint: bool = False,
    ) -> None:
        """Put a mesh in view and clear of the others, if there is room."""
        mesh = mesh.turned(yaw=rng.uniform(0, 2 * math.pi)).grounded()
        extent = mesh.extent
        radius, tries = float(extent[:2].max() / 2), 40
        ground_range = rng.uniform(0.7 * sensor.window[0], sensor.window[1], tries)
        bearing = rng.uniform(-0.5, 0.5, tries) * sensor.fov
        if chance(rng, 0.12):  # Cut by the edge of the fan.
            bearing = np.sign(bearing) * (
                sensor.fov / 2 + rng.uniform(-0.6, 0.4) * radius / ground_range
            )
        lift = rng.uniform(0, sensor.position[2], tries) * mid_water
        centres = np.c_[
            sensor.position[0] + ground_range * np.cos(bearing),
            sensor.position[1] + ground_range * np.sin(bearing),
            lift + 0.7 * extent[2],
        ]
        free = sensor.sees(centres, 0.55 if label else 0.8, 0.4 * radius) & (
            ground_range > 2.5 * radius
        )
        for other in self.bodies:
            gap = (radius + other.radius) * (0.85 if label or other.label else 0.4)
            free &= np.hypot(*(centres - other.centre)[:, :2].T) > gap
        if not free.any():
            return
        choice = free.argmax()
        x, y, _ = centres[choice]
        sunk = extent[2] * rng.uniform(0, 0.4 if shape in ("rock", "rubble") else 0.12)
        z = layer_at(self.floor.tiles, self.floor.placement, 0, x, y) + lift[choice] - sunk
        material = Material.random(rng, extent.max(), 12 if label else 16)
        if faint:
            mesh = mesh.brightened(decibels(rng, -22, -8))
        if shape == "person":  # Flesh damps sound, where hard and hollow things ring.
            material = material._replace(
                ringing=material.ringing / 4, inner_echo=material.inner_echo / 4
            )
        self.bodies.append(
            Body(shape, label, mesh.moved((x, y, z)), material, centres[choice], radius)
        )

    def populate(
        self,
        rng: Generator,
        sensor: Sensor,
        config: SimConfig,
        targets: Sequence[Target],
        first: tuple[Target, Mesh] | None,
    ) -> None:
        """Fill one view. Further targets join `first` where their size suits the range."""
        count = int(rng.integers(*config.targets_per_scene, endpoint=True))
        for index in range(count if first else 0):
            alike = first if chance(rng, 0.5) else None
            target = alike[0] if alike else targets[int(rng.integers(len(targets)))]
            target, mesh = first if first and index == 0 else (target, target.shape(rng))
            if index == 0 or config.target_span[0] <= mesh.extent.max() / sensor.length <= 0.6:
                mid_water = chance(rng, config.mid_water_share)
                faint = bool(config.faint_share) and chance(rng, config.faint_share)
                name = target.label
                self.place(rng, sensor, mesh, name, name, mid_water=mid_water or faint, faint=faint)

        taken = {target.shape for target in targets}
        odds = {**_CLUTTER_WEIGHTS, **config.clutter}
        shapes = [shape for shape in odds if odds[shape] and SHAPES[shape] not in taken]
        weights = np.array([odds[shape] for shape in shapes])
        count = int(rng.integers(*config.clutter_per_scene, endpoint=True)) if shapes else 0
        for shape in rng.choice(shapes, count, p=weights / weights.sum()) if count else ():
            size = log_uniform(rng, *((0.1, 0.6) if shape in _SPRAWLING else (0.04, 0.3)))
            mesh = _clutter_mesh(str(shape), int(rng.integers(_CLUTTER_VARIANTS)))
            mesh = mesh.scaled(size * sensor.length * rng.uniform(0.85, 1.15, 3))
            self.place(rng, sensor, mesh, str(shape), mid_water=shape == "fish" or chance(rng, 0.1))

    def add_wall(self, rng: Generator, sensor: Sensor) -> None:
        """A quay or tank side, behind every object placed so far."""
        facing = rng.uniform(-1.4, 1.4)
        normal = np.array([math.cos(facing), math.sin(facing), 0])
        reach = sensor.window[1] * math.cos(max(0, abs(facing) - sensor.fov / 2))
        behind = [float(body.centre @ normal) + body.radius for body in self.bodies if body.label]
        distance = max([reach * rng.uniform(0.6, 0.95), *behind])
        height = sensor.position[2] * log_uniform(rng, 0.1, 1.5)
        wall = cuboid((0.02 * sensor.length, 4 * sensor.window[1], height))
        wall = wall.moved((distance + 0.01 * sensor.length, 0, -0.02 * sensor.length))
        material = Material.random(rng, 0.3 * sensor.length, 20)
        self.bodies.append(Body("wall", None, wall.turned(yaw=facing), material, normal * 1e6, 0))
