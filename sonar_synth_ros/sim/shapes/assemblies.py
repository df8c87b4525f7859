"""Builds random man-made objects that have no class of their own. Each is about a metre long."""

import math

import numpy as np
from numpy.random import Generator

from ..sampling import chance, log_uniform
from .craft import boat
from .mesh import Mesh, ball, cuboid, cylinder, lathe, skin, tube


def slab(rng: Generator) -> Mesh:
    """Builds an irregular or star-shaped block, which at times is hollow like a breeze block."""
    corners = int(rng.integers(3, 12))
    angles = np.sort(np.arange(corners) + rng.uniform(-0.4, 0.4, corners)) * 2 * np.pi / corners
    radii = rng.uniform(rng.uniform(0.15, 0.7), 1, corners) / 2
    outline = np.c_[radii * np.cos(angles), radii * np.sin(angles) * rng.uniform(0.4, 1), 0 * radii]
    top = outline * rng.uniform(0.3, 1) + (0, 0, log_uniform(rng, 0.08, 0.7))
    inner = top * (0.7, 0.7, 0.1) if chance(rng, 0.3) else top * (0, 0, 1)
    return skin(np.array([outline, top, top * (0.75, 0.75, 1), inner]))


def lathed_part(rng: Generator) -> Mesh:
    """Builds a cone, bell, reel or shell that stands or lies."""
    count = int(rng.integers(3, 7))
    radii = np.r_[0, rng.uniform(0.08, 1, count) * log_uniform(rng, 0.2, 0.7), 0]
    heights = np.r_[0, np.linspace(0, 1, count), 1]
    return lathe(np.c_[radii, heights], 14).turned(pitch=rng.choice([0, math.pi / 2, 1]))


def cage(rng: Generator) -> Mesh:
    """Builds a round or square trap of bars."""
    sides, height, bar = rng.choice([4, 4, 8]), rng.uniform(0.25, 1), log_uniform(rng, 0.008, 0.03)
    angles = np.linspace(0, 2 * np.pi, sides + 1)
    ring = np.c_[np.cos(angles), np.sin(angles), 0 * angles] / 2
    levels = np.linspace(0, height, rng.integers(2, 4))
    bars = [tube(ring + np.array([0, 0, z]), bar, 4) for z in levels]
    bars += [tube([foot, foot + np.array([0, 0, height])], bar, 4) for foot in ring[1:]]
    return Mesh.joined(bars).brightened(3).turned(rng.choice([0, 0.3, math.pi / 2]))


def struts(rng: Generator) -> Mesh:
    """Builds bars that meet at odd angles, as on an anchor, a trolley or a bicycle."""
    joints, bars = [np.zeros(3)], []
    for _ in range(rng.integers(2, 9)):
        start = joints[rng.integers(len(joints))]
        joints.append(start + rng.normal(0, (0.35, 0.35, 0.12)))
        bars.append(tube([start, joints[-1]], log_uniform(rng, 0.012, 0.06), 5))
    return Mesh.joined(each.brightened(log_uniform(rng, 0.5, 4)) for each in bars)


def bundle(rng: Generator) -> Mesh:
    """Builds soft rolls and lumps that lie together, as bags, fenders and folded nets do."""
    parts = []
    for _ in range(rng.integers(2, 6)):
        step = np.array([rng.uniform(0.1, 0.4), rng.normal(0, 0.12), 0])
        path = rng.normal(0, (0.15, 0.15, 0.03)) + np.cumsum(rng.normal(step, 0.06, (3, 3)), axis=0)
        roll = tube(path, log_uniform(rng, 0.03, 0.13) * rng.uniform(0.6, 1.3, 3))
        parts.append(roll.brightened(log_uniform(rng, 1, 5)))
    return Mesh.joined(parts)


def machine(rng: Generator) -> Mesh:
    """Builds a body with cylinders, floats and boxes on it, like an ROV, a pump or a car."""
    size = np.array([1, rng.uniform(0.35, 0.9), rng.uniform(0.15, 0.5)])
    parts = [cuboid(size).brightened(log_uniform(rng, 0.05, 1))]
    for _ in range(rng.integers(4, 14)):
        solid = (cuboid(1), cylinder(0.5, 1.5, 8), ball(8).scaled(0.5))[rng.integers(3)]
        part = solid.scaled(log_uniform(rng, 0.06, 0.35)).turned(rng.choice([0, math.pi / 2]))
        place = size * rng.uniform((-0.55, -0.55, 0.2), (0.55, 0.55, 1.1))
        parts.append(part.moved(place).brightened(log_uniform(rng, 0.5, 8)))
    return Mesh.joined(parts)


def wreck(rng: Generator) -> Mesh:
    """Builds a barge or a broken hull, with ribs showing and wreckage inside."""
    width, height = rng.uniform(0.25, 0.6), rng.uniform(0.03, 0.14)
    if chance(rng, 0.4):
        hull = boat(rng).grounded()
        hull = hull.scaled(np.array([1, width, height]) / hull.extent)
    else:
        profile = [(0.5, 0), (0.5, 1), (0.47, 1), (0.47, 0.2), (0, 0.2)]
        hull = lathe(profile, 4).scaled(np.array([2**0.5, 2**0.5 * width, height]))
    parts = [hull]
    for x in np.linspace(-0.45, 0.45, rng.integers(0, 25)):
        ends = rng.uniform(0.2, 0.5, 2) * width * (-1, 1)
        rib = cuboid((0.008, ends[1] - ends[0], 0.012)).moved((x, ends.mean(), 0.4 * height))
        parts.append(rib.brightened(log_uniform(rng, 0.5, 4)))
    for _ in range(rng.integers(3, 25)):
        piece = cuboid(np.exp(rng.uniform(-4.3, (-1.5, -2.5, -2.7)))).turned(*rng.normal(0, 0.4, 3))
        place = rng.uniform(-0.45, 0.45, 3) * (1, width, 0) + (0, 0, 0.4 * height)
        parts.append(piece.moved(place).brightened(log_uniform(rng, 0.3, 4)))
    return Mesh.joined(parts)
