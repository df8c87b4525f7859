"""Builds the built-in shapes at random, each at its natural size and in a natural attitude."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator

from ...sonar import OBJECT
from ..sampling import chance, log_uniform
from .assemblies import bundle, cage, lathed_part, machine, slab, struts, wreck
from .craft import boat, plane
from .mesh import Mesh, ball, cuboid, cylinder, lathe, skin, tube
from .person import person

Shape = Callable[[Generator], Mesh]
"""A function that builds a random mesh."""
_QUARTER = math.pi / 2


def tyre(rng: Generator) -> Mesh:
    """Builds a tyre, from a kart's to a lorry's: hollow or on a rim, and smooth or treaded."""
    hole, half_width = rng.uniform(0.35, 0.7), rng.uniform(0.18, 0.5)
    on_rim, sides = chance(rng, 0.2), 2 * int(rng.integers(16, 32))
    # The section is a superellipse, from the lower bead over the tread to the upper bead.
    angles = np.linspace(-1, 1, 13) * (math.pi if chance(rng, 0.45) else rng.uniform(2.2, 2.8))
    squareness = rng.uniform(0.35, 1.0)
    out, up = (np.sign(w) * np.abs(w) ** squareness for w in (np.cos(angles), np.sin(angles)))
    profile = np.c_[(1 + hole) / 2 + out * (1 - hole) / 2, up * half_width]
    rings = lathe(profile, sides).vertices.reshape(-1, sides, 3)
    tread = np.abs(angles) < rng.uniform(0.9, 1.9)
    groove = tread[:, None] & (np.arange(sides) % 2 == 0)
    rings[groove] *= 1 - (rng.uniform(0, 0.05) if chance(rng, 0.6) else 0)
    gain = np.exp(rng.normal(0, 0.45, (len(angles) - 1, 1)))
    gain = gain * np.where(groove[1:], rng.uniform(0.2, 1), 1)
    mesh = skin(rings).brightened(gain.ravel().repeat(2))
    if on_rim:
        dish = rng.uniform(-0.5, 0.6) * half_width
        rim = lathe([(hole, 0.8 * half_width), (0.9 * hole, dish), (0.15, dish), (0.1, -0.1)])
        mesh = Mesh.joined([mesh, rim.brightened(log_uniform(rng, 0.2, 2))])
    lean = rng.choice([0.04, 0.25, 0.6], p=(0.72, 0.22, 0.06))
    return mesh.scaled(rng.uniform(0.16, 0.55)).turned(rng.normal(0, lean))


def _lying_or_upright(rng: Generator, mesh: Mesh) -> Mesh:
    return mesh if chance(rng, 0.15) else mesh.turned(pitch=_QUARTER + rng.normal(0, 0.05))


def can(rng: Generator) -> Mesh:
    """Builds a can or a barrel, usually with ribs and lying on its side."""
    radius = log_uniform(rng, 0.03, 0.3)
    height = radius * rng.uniform(2.6, 5.5)
    ribs = [
        lathe([(radius, z), (1.06 * radius, z + 0.05 * radius), (radius, z + 0.1 * radius)])
        for z in np.linspace(0, height, rng.integers(0, 6))
    ]
    parts = [cylinder(radius, height), *(rib.brightened(3) for rib in ribs)]
    return _lying_or_upright(rng, Mesh.joined(parts))


def bottle(rng: Generator) -> Mesh:
    """Builds a round or flattened bottle, which usually lies on its side."""
    radius, shoulder, neck = rng.uniform(0.11, 0.2), rng.uniform(0.5, 0.8), rng.uniform(0.04, 0.07)
    profile = [(0, 0), (radius, 0), (radius, shoulder), (neck, shoulder + 0.13), (neck, 1), (0, 1)]
    mesh = lathe(profile).scaled((rng.uniform(0.55, 1), 1, 1)).scaled(rng.uniform(0.2, 0.35))
    return _lying_or_upright(rng, mesh)


def vessel(rng: Generator) -> Mesh:
    """Builds the shape `cylinder`, which is a barrel, a can or a bottle."""
    return can(rng) if chance(rng, 0.55) else bottle(rng)


def box(rng: Generator) -> Mesh:
    """Builds a slightly tilted box, with sides of up to 1.5 m."""
    size = rng.uniform(0.25, 1, 3) * log_uniform(rng, 0.15, 1.5)
    return cuboid(size).turned(rng.normal(0, 0.1)).brightened(log_uniform(rng, 0.5, 2))


def sphere(rng: Generator) -> Mesh:
    """Builds a sphere with a radius of 0.1 to 0.5 m."""
    return ball(20).scaled(log_uniform(rng, 0.1, 0.5))


def rock(rng: Generator, sides: int = 14) -> Mesh:
    """Builds a lumpy, flattened stone, with `sides` facets round it."""
    stone = ball(sides)
    waves = np.sin(stone.vertices @ rng.normal(0, 2.5, (3, 6)) + rng.uniform(0, 7, 6))
    lumpy = stone.scaled(1 + rng.uniform(0.1, 0.5) * waves.mean(axis=1, keepdims=True) * 2)
    return lumpy.scaled(np.array([1, rng.uniform(0.4, 1), rng.uniform(0.3, 0.8)]) * 0.3)


def rubble(rng: Generator) -> Mesh:
    """Builds a scatter of small stones and blocks."""
    spread = rng.uniform(0.15, 0.6, 2)
    return Mesh.joined(
        (rock(rng, 6) if chance(rng, 0.7) else cuboid(rng.uniform(0.15, 0.6, 3)))
        .scaled(log_uniform(rng, 0.15, 0.7))
        .turned(*rng.normal(0, (0.3, 0.3, 2)))
        .moved((*rng.normal(0, spread), 0))
        for _ in range(rng.integers(3, 16))
    )


def _random_walk(
    rng: Generator, steps: int, curl: float, folds: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Draws a path (steps, 3) of unit steps on the floor, and each step's heading in radians.

    `curl` is the standard deviation of a step's turn, and `folds` is the number of U-turns.
    """
    turns = np.convolve(rng.normal(0, curl, steps + 3), np.ones(4) / 2, "valid")
    for start in rng.integers(steps - 5, size=folds) if folds else ():
        turns[start : start + 5] += rng.choice([-1, 1]) * math.pi / 5
    heading = np.cumsum(turns)
    return np.cumsum(np.c_[np.cos(heading), np.sin(heading), 0 * heading], axis=0), heading


def rope(rng: Generator) -> Mesh:
    """Builds a rope that winds over the floor."""
    path, _ = _random_walk(rng, 40, rng.uniform(0.03, 0.3))
    return tube(path * 0.08, log_uniform(rng, 0.008, 0.05), 6)


def chain(rng: Generator) -> Mesh:
    """Builds a chain that is laid out, or dropped in loops."""
    count = round(log_uniform(rng, 22, 120))
    path, heading = _random_walk(rng, count, log_uniform(rng, 0.08, 0.45), int(rng.integers(3)))
    angles = np.linspace(0, 2 * np.pi, 4)
    link = lathe(np.c_[0.4 + 0.18 * np.cos(angles), 0.18 * np.sin(angles)], 6)
    link = link.scaled((1.4, 1, 1)).scaled(rng.uniform(1, 1.5))
    x, y, z = link.vertices.T
    # Complex products roll each link about its length, and then turn it along the path.
    rolled = (y + 1j * z) * np.exp(1j * rng.normal(np.arange(count) * _QUARTER + 0.7, 0.3))[:, None]
    laid = (x + 1j * rolled.real) * np.exp(1j * heading)[:, None]
    vertices = np.stack([laid.real, laid.imag, rolled.imag], axis=-1) + path[:, None]
    faces = link.faces + len(x) * np.arange(count)[:, None, None]
    glints = rng.lognormal(1, 0.6, count).repeat(len(link.faces))
    links = Mesh(vertices.reshape(-1, 3), faces.reshape(-1, 3), glints)
    return links.scaled(log_uniform(rng, 0.03, 0.12))


def pipe(rng: Generator) -> Mesh:
    """Builds a straight, bent or branched pipe, which also stands for logs, hooks and anchors."""
    radius = log_uniform(rng, 0.02, 0.16)
    path, _ = _random_walk(rng, 6, rng.choice([0.01, 0.15, 0.6]))
    parts = [tube(path * 0.35, radius)]
    for _ in range(rng.choice(3, p=(0.6, 0.25, 0.15))):
        root = path[rng.integers(6)] * 0.35
        parts.append(tube([root, root + rng.normal(0, (0.3, 0.3, 0.1))], radius * 0.6))
    return Mesh.joined(parts)


def driftwood(rng: Generator) -> Mesh:
    """Builds a trunk with crooked limbs, which a detector must learn to tell from a person."""
    radius = log_uniform(rng, 0.02, 0.14)
    trunk = _random_walk(rng, 5, rng.choice([0.02, 0.3]))[0] * rng.uniform(0.05, 0.3)
    parts = [tube(trunk, radius * rng.uniform(0.6, 1.4, 5))]
    for _ in range(rng.integers(1, 7)):
        limb = _random_walk(rng, 4, rng.choice([0.02, 0.4]))[0] * rng.uniform(0.08, 0.25)
        taper = log_uniform(rng, 0.015, 0.07) * np.linspace(1, rng.uniform(0.4, 1), 4)
        branch = tube(limb - limb[0], taper, 6).turned(0, rng.normal(0, 0.25), rng.uniform(0, 7))
        parts.append(branch.moved(trunk[rng.integers(5)]).brightened(log_uniform(rng, 0.4, 2.5)))
    return Mesh.joined(parts)


def propeller(rng: Generator) -> Mesh:
    """Builds a propeller that lies flat, stands on edge, or leans on its blades.

    Polished blades show little but their rims.
    """
    blades, width = rng.choice([2, 3, 4, 5], p=(0.1, 0.5, 0.3, 0.1)), rng.uniform(0.2, 0.48)
    blade = ball(12).scaled((0.47, width, 0.03)).turned(rng.uniform(0.3, 0.8)).moved((0.55, 0, 0))
    blade = blade.brightened(log_uniform(rng, 0.1, 2))
    length, radius = rng.uniform(0.5, 1.9), rng.uniform(0.14, 0.33)
    hub = cylinder(radius, length, 12).moved((0, 0, -length * rng.uniform(0.3, 0.7)))
    parts = [blade.turned(yaw=2 * math.pi * index / blades) for index in range(blades)]
    whole = Mesh.joined([hub.brightened(log_uniform(rng, 0.7, 4)), *parts])
    pitch = rng.choice([0, 0.9, _QUARTER], p=(0.3, 0.3, 0.4)) + rng.normal(0, 0.2)
    return whole.scaled(log_uniform(rng, 0.12, 0.6)).turned(yaw=rng.normal()).turned(pitch=pitch)


def valve(rng: Generator) -> Mesh:
    """Builds a cross handle on a stem, at times on a base plate."""
    height, spokes = rng.uniform(0.08, 0.3), int(rng.integers(2, 4))
    bar = tube([(-0.12, 0, height), (0.12, 0, height)], 0.012)
    parts = [cylinder(rng.uniform(0.015, 0.04), height, 10)]
    parts += [bar.turned(yaw=math.pi * index / spokes) for index in range(spokes)]
    if chance(rng, 0.6):
        parts.append(cuboid((*rng.uniform(0.25, 0.5, 2), 0.01)).brightened(0.02))
    return Mesh.joined(parts)


def plate(rng: Generator) -> Mesh:
    """Builds a thin plate, which is smooth and so is darker than the floor."""
    sheet = cuboid((1, rng.uniform(0.3, 1), rng.uniform(0.01, 0.05)))
    return sheet.turned(abs(rng.normal(0, 0.1))).brightened(log_uniform(rng, 0.005, 0.5))


def frame(rng: Generator) -> Mesh:
    """Builds a frame of bars, like a ladder, a pallet or a cage."""
    width, radius = rng.uniform(0.25, 1), log_uniform(rng, 0.01, 0.04)
    bars = [tube([(0, y, 0), (1, y, 0)], radius, 6) for y in (0, width)]
    rungs = np.linspace(0, 1, rng.integers(2, 8))
    bars += [tube([(x, 0, 0), (x, width, 0)], radius, 6) for x in rungs]
    deck = Mesh.joined(bars)
    if chance(rng, 0.5):
        return deck.turned(rng.normal(0, 0.2))
    height = rng.uniform(0.2, 0.7)
    legs = [tube([(x, y, 0), (x, y, height)], radius, 6) for x in (0, 1) for y in (0, width)]
    return Mesh.joined([deck.moved((0, 0, height)), *legs])


def junk(rng: Generator) -> Mesh:
    """Builds a clump of odd parts, like machinery or wreckage."""
    spread = np.array([1, rng.uniform(0.2, 1), rng.uniform(0.1, 0.5)]) * 0.25
    makers = (can, box, rock, pipe, plate, rock, frame, valve)
    parts = (makers[index](rng) for index in rng.integers(len(makers), size=rng.integers(2, 6)))
    return Mesh.joined(
        part.grounded()
        .scaled(rng.uniform(0.2, 0.8) / part.extent.max())
        .turned(*rng.normal(0, (0.3, 0.3, 1)))
        .moved(rng.normal(0, spread))
        .brightened(log_uniform(rng, 0.3, 3))
        for part in parts
    )


def piling(rng: Generator) -> Mesh:
    """Builds a nearly upright post, 1 to 3 m high."""
    return cylinder(rng.uniform(0.08, 0.3), rng.uniform(1, 3)).turned(rng.normal(0, 0.1))


def weed(rng: Generator) -> Mesh:
    """Builds a tuft of leaning fronds."""
    roots = rng.normal(0, 0.15, (rng.integers(6, 20), 2))
    steps = ([(x, y, 0), *rng.normal((0.04, 0, 0.12), 0.07, (3, 3))] for x, y in roots)
    return Mesh.joined(tube(np.cumsum(frond, axis=0), 0.012, 4) for frond in steps)


def fish(rng: Generator) -> Mesh:
    """Builds a small shoal of fish that swim roughly one way."""
    body = ball(6).scaled((0.12, 0.02, 0.035))
    return Mesh.joined(
        body.turned(yaw=rng.normal(0, 0.3)).moved(rng.normal(0, (0.5, 0.3, 0.15)))
        for _ in range(rng.integers(2, 25))
    )


# The odds that an `object` is of each shape.
_UNNAMED: dict[Shape, float] = {
    rock: 3, slab: 3, junk: 3, machine: 3, struts: 2.5, lathed_part: 2, cage: 2, pipe: 2,
    wreck: 1.5, driftwood: 1.5, bundle: 1.5, frame: 1.5, valve: 1, plate: 0.5, rope: 0.5,
}  # fmt: skip


def unnamed(rng: Generator) -> Mesh:
    """Builds the shape `object`: one of many shapes that have no class, stretched at random."""
    odds = np.array(list(_UNNAMED.values()))
    mesh = list(_UNNAMED)[rng.choice(len(odds), p=odds / odds.sum())](rng)
    mesh = mesh.scaled(np.exp(rng.normal(0, 0.15, 3)))
    return mesh.scaled(log_uniform(rng, 0.3, 3) / mesh.extent.max())


SHAPES: dict[str, Shape] = {
    shape.__name__: shape
    for shape in (
        *(person, tyre, can, bottle, box, sphere, rock, rubble, rope, chain, pipe),
        *(propeller, valve, plate, frame, junk, piling, weed, fish, driftwood, plane, boat),
        *(slab, cage, struts, bundle, machine, wreck),
    )
} | {
    OBJECT: unnamed,
    "cylinder": vessel,
    "lying_person": partial(person, pose="lying"),
    "swimmer": partial(person, pose="swimming"),
}
"""The built-in shapes, by the names that users give."""
PEOPLE = "person", "lying_person", "swimmer"
KINDS_OF = {"cylinder": ("can", "bottle", "piling"), **dict.fromkeys(PEOPLE, PEOPLE)}
"""By a target's shape, the shapes that are kinds of it, and so cannot be clutter beside it."""
