"""Builds random scenes of targets, clutter and walls, on or above a seabed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from numpy.random import Generator

from ..sonar import OBJECT
from .config import SimConfig
from .floor import Floor
from .material import Material
from .render.raster import layer_at
from .sampling import chance, decibels, log_uniform
from .sensor import Sensor
from .shapes.catalogue import KINDS_OF, PEOPLE, SHAPES, rock
from .shapes.mesh import Mesh, cuboid
from .shapes.targets import Target

MAX_SPAN = 0.6
"""The largest share of the range window that a target takes, where its size can be chosen."""
# A first target that is longer than this share of the window is placed even if it crowds others.
_LARGE_SPAN = 0.4
# The number of random positions that are tried for each body.
_PLACEMENT_TRIES = 40
# Two bodies stay this share of their summed radii apart: if either is labelled, and if neither is.
_TARGET_GAP, _CLUTTER_GAP = 0.85, 0.4
# The numbers of different meshes that are cached for each shape of clutter, and for stones.
_CLUTTER_VARIANTS, _STONE_VARIANTS = 1000, 100
# The centre of a body that takes no room from others.
_NOWHERE = np.full(3, 1e6)
# The default odds that a piece of clutter is of each shape.
_CLUTTER_WEIGHTS = {
    "rock": 4, "rubble": 3, "can": 3, "bottle": 3, "box": 3, "pipe": 3, "chain": 3, "propeller": 2,
    "junk": 4, "rope": 1, "sphere": 1, "valve": 1, "plate": 1, "frame": 1, "piling": 1, "weed": 1,
    "fish": 1,
}  # fmt: skip
# Clutter of these shapes is drawn larger.
_SPRAWLING = ("chain", "rope", "pipe", "rubble", "fish", "driftwood")
# These keep their attitude in mid-water. Other things may hang at any angle.
_LEVEL = (*PEOPLE, "boat", "plane", "chain", "fish")
# Thin and intricate shapes are drawn larger by these factors, or little of them would show.
_SPAN_FACTORS = {"chain": 2.0, "plane": 1.4, "boat": 1.4, "propeller": 1.45}


@dataclass(frozen=True, eq=False)
class Body:
    """An object that has been placed in a scene. Clutter has a shape, but usually no label."""

    shape: str
    label: str | None
    mesh: Mesh
    """The mesh, in world coordinates."""
    material: Material
    centre: np.ndarray
    radius: float
    """The radius in metres of the circle round `centre` that it occupies on the floor."""


@cache
def _clutter_mesh(shape: str, variant: int) -> Mesh:
    """Returns one variant of a built-in shape, scaled to a length of 1."""
    mesh = SHAPES[shape](np.random.default_rng([variant, *shape.encode()]))
    return mesh.grounded().scaled(1 / mesh.extent.max())


@cache
def _stone(variant: int) -> Mesh:
    rng = np.random.default_rng(variant)
    mesh = rock(rng, 6).turned(yaw=rng.uniform(0, 2 * math.pi)).grounded()
    return mesh.scaled(1 / mesh.extent.max())


def _clutter_shapes(rng: Generator, config: SimConfig, targets: Sequence[Target]) -> list[str]:
    """Draws the shapes of one scene's clutter, leaving out those that count as a target."""
    taken = {each for target in targets for each in (target.kind, *KINDS_OF.get(target.kind, ()))}
    odds = {**_CLUTTER_WEIGHTS, **config.clutter}
    shapes = [shape for shape in odds if odds[shape] and shape not in taken]
    weights = np.array([odds[shape] for shape in shapes])
    count = int(rng.integers(*config.clutter_per_scene, endpoint=True))
    return rng.choice(shapes, count, p=weights / weights.sum()).tolist() if shapes else []


def span_of(rng: Generator, config: SimConfig, target: Target) -> float:
    """Draws a target's length, as a share of the range window."""
    if span_limits := config.spans.get(target.kind) or config.spans.get(target.label):
        return log_uniform(rng, *span_limits)
    span = log_uniform(rng, *config.target_span)
    return max(span, min(span * _SPAN_FACTORS.get(target.kind, 1), MAX_SPAN))


@dataclass
class Scene:
    """A seabed, and the bodies on or above it."""

    floor: Floor
    bodies: list[Body] = field(default_factory=list)
    walls: list[tuple[np.ndarray, float]] = field(default_factory=list)
    """The normal of each wall, and its distance from the origin in metres."""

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
        insist: bool = False,
    ) -> None:
        """Adds a mesh at a random position that is in view and clear of the other bodies.

        If there is no room it is left out, unless `insist` is set. `shape` names the built-in shape
        that decides its material. `mid_water` lifts it off the floor, and `faint` weakens its echo.
        """
        mid_water = (mid_water or sensor.open_water) and not sensor.side_scan
        if mid_water and shape not in _LEVEL and chance(rng, 0.3):
            mesh = mesh.turned(*rng.normal(0, 0.6, 2))
        mesh = mesh.turned(yaw=rng.uniform(0, 2 * math.pi)).grounded()
        extent = mesh.extent
        radius, tries = float(extent[:2].max() / 2), _PLACEMENT_TRIES
        altitude = sensor.position[2]
        nearest, farthest = np.sqrt(np.maximum(np.square(sensor.window) - altitude**2, 0))
        if sensor.open_water:
            nearest = max(sensor.window[0], 0.1 * sensor.window[1])
        ground_range = rng.uniform(nearest, sensor.window[1] if mid_water else farthest, tries)
        bearing = rng.uniform(-0.5, 0.5, tries) * sensor.fov
        if chance(rng, 0.12):  # Some bodies are cut by the edge of the fan.
            overhang = rng.uniform(-0.6, 0.4) * radius / ground_range
            bearing = np.sign(bearing) * (sensor.fov / 2 + overhang)
        lift = rng.uniform(0, altitude, tries) * mid_water
        if sensor.open_water:  # Any height in the beam is as likely near as far.
            depression = sensor.tilt * np.cos(bearing) + rng.normal(0, 0.2, tries) * sensor.aperture
            lift = altitude - ground_range * np.tan(depression) - 0.7 * extent[2]
            lift = np.maximum(lift, 0)
        centres = np.c_[
            sensor.position[0] + ground_range * np.cos(bearing),
            sensor.position[1] + ground_range * np.sin(bearing),
            lift + 0.7 * extent[2],
        ]
        free = sensor.sees(centres, 0.55 if label else 0.8, 0.4 * radius)
        free &= ground_range > (2.5 if radius < 0.2 * sensor.length else 1.3) * radius
        # The sonar's own ringing hides what is at its head.
        free &= np.linalg.norm(centres - sensor.position, axis=1) > 0.1 * sensor.window[1]
        radius *= 0.55 if shape == "chain" else 1  # Most of its circle is empty.
        for normal, distance in self.walls:
            free &= centres @ normal + 0.6 * radius < distance
        for other in self.bodies:
            gap = (radius + other.radius) * (_TARGET_GAP if label or other.label else _CLUTTER_GAP)
            free &= np.hypot(*(centres - other.centre)[:, :2].T) > gap
        if not free.any() and insist:  # It is too large for any clear place, or for the beam.
            free = sensor.sees(centres * (1, 1, 0), 0.8, 0.4 * radius) & (ground_range > radius)
            free = free if free.any() else ground_range == ground_range.max()
        if not free.any():
            return
        choice = free.argmax()
        x, y, _ = centres[choice]
        sunk = extent[2] * rng.uniform(0, 0.4 if shape in ("rock", "rubble") else 0.12)
        z = layer_at(self.floor.tiles, self.floor.placement, 0, x, y) + lift[choice] - sunk
        # Some unnamed objects echo as softly as flesh, or softness alone would identify a person.
        material_of = "driftwood" if shape == OBJECT and chance(rng, 0.3) else shape
        material = Material.random(rng, material_of, extent.max(), 14 if label else 16)
        if faint:
            material = material.dimmed(decibels(rng, -22, -8))
        mesh = mesh.moved((x, y, z))
        self.bodies.append(Body(shape, label, mesh, material, centres[choice], radius))

    def populate(
        self,
        rng: Generator,
        sensor: Sensor,
        config: SimConfig,
        targets: Sequence[Target],
        first: tuple[Target, Mesh] | None,
    ) -> None:
        """Adds targets and clutter to one view of the sensor.

        `first` is the first target and its mesh, or None for a view with no targets. Further
        targets join it where their size suits the range window.
        """
        clutter = _clutter_shapes(rng, config, targets)
        count = int(rng.integers(*config.targets_per_scene, endpoint=True))
        if chance(rng, config.sparse_share):
            clutter, count = [], min(count, int(rng.integers(1, 3)))
        label = config.clutter_label
        for index in range(count if first else 0):
            # Clutter alternates with targets, or a crowd of targets would leave it no room.
            if index % 2 and clutter:
                self._add_clutter(rng, sensor, clutter.pop(), label)
            alike = first if not config.any_size and chance(rng, 0.5) else None
            target = alike[0] if alike else targets[int(rng.integers(len(targets)))]
            target, mesh = first if first and index == 0 else (target, target.shape(rng))
            if index and config.any_size:
                mesh = mesh.scaled(span_of(rng, config, target) * sensor.length / mesh.extent.max())
            span = mesh.extent.max() / sensor.length
            if index == 0 or config.any_size or config.target_span[0] <= span <= MAX_SPAN:
                mid_water = chance(rng, config.mid_water_share)
                faint = bool(config.faint_share) and chance(rng, config.faint_share)
                is_large = index == 0 and span > _LARGE_SPAN and bool(config.range or target.size)
                flags = {"mid_water": mid_water or faint, "faint": faint, "insist": is_large}
                self.place(rng, sensor, mesh, target.kind, target.label, **flags)
        for shape in clutter:
            self._add_clutter(rng, sensor, shape, label)

    def _add_clutter(self, rng: Generator, sensor: Sensor, shape: str, label: str | None) -> None:
        if sensor.open_water and shape in ("rock", "rubble", "weed"):
            return
        size = log_uniform(rng, *((0.1, 0.6) if shape in _SPRAWLING else (0.04, 0.3)))
        mesh = _clutter_mesh(shape, int(rng.integers(_CLUTTER_VARIANTS)))
        mesh = mesh.scaled(size * sensor.length * rng.uniform(0.85, 1.15, 3))
        mid_water = shape == "fish" or chance(rng, 0.1)
        self.place(rng, sensor, mesh, shape, label, mid_water=mid_water)

    def add_rubble_field(self, rng: Generator, sensor: Sensor) -> None:
        """Strews stones over part or all of the view. Objects may lie among them."""
        count, stone_span = round(log_uniform(rng, 60, 350)), log_uniform(rng, 0.012, 0.05)
        middle = sum(sensor.window) / 2, rng.normal(0, 0.15) * sensor.fov * sensor.length
        spread = np.exp(rng.uniform(math.log(0.1), math.log(0.45), 2)) * sensor.length
        stones = []
        for x, y in rng.normal(middle, spread, (count, 2)):
            size = stone_span * sensor.length * math.exp(rng.normal(0, 0.4))
            z = layer_at(self.floor.tiles, self.floor.placement, 0, x, y) - 0.15 * size
            stones.append(_stone(int(rng.integers(_STONE_VARIANTS))).scaled(size).moved((x, y, z)))
        material = Material.random(rng, "rubble", stone_span * sensor.length, -6)
        material = material.dimmed(max(self.floor.reflectivity, 0.02) * decibels(rng, 4, 14))
        self.bodies.append(Body("rubble", None, Mesh.joined(stones), material, _NOWHERE, 0))

    def add_wall(self, rng: Generator, sensor: Sensor) -> None:
        """Adds a quay or tank side, at times with a ledge. Later bodies stay in front of it."""
        facing = rng.uniform(-1, 1) * (sensor.fov / 2 + 1.1)
        normal = np.array([math.cos(facing), math.sin(facing), 0])
        ground = math.sqrt(max(sensor.window[1] ** 2 - sensor.position[2] ** 2, 0))
        reach = ground * math.cos(max(0, abs(facing) - sensor.fov / 2))
        inset = rng.uniform(0.01, rng.choice([0.1, 0.35, 0.55]))
        distance = reach - inset * min(reach, sensor.length)
        height = sensor.position[2] * log_uniform(rng, 0.05, 1.5)
        parts = [cuboid((0.02 * sensor.length, 4 * sensor.window[1], height))]
        if chance(rng, 0.4):
            ledge = rng.uniform(0.01, 0.05) * sensor.length
            parts.append(parts[0].scaled((1, 1, 1.3)).moved((ledge, 0, 0)))
        wall = Mesh.joined(parts).moved((distance + 0.01 * sensor.length, 0, -0.1 * height))
        material = Material.random(rng, "wall", 0.3 * sensor.length, 16)
        self.bodies.append(Body("wall", None, wall.turned(yaw=facing), material, _NOWHERE, 0))
        self.walls.append((normal, distance))
