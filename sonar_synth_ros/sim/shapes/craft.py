"""Builds random aircraft and boats, from scale models to full size."""

import math

import numpy as np
from numpy.random import Generator

from ..sampling import chance, log_uniform
from .mesh import Mesh, cuboid, skin, tube


def _wing(root: float, chord: float, span: float, sweep: float, taper: float) -> Mesh:
    """Returns a wing that reaches to port from its leading edge at x = `root`.

    Its edges echo more than its skin.
    """
    tip = root - span * math.tan(sweep)
    leading_edge = [(root, 0, 0), (tip, span, 0)]
    corners = np.array([*leading_edge, (tip - chord * taper, span, 0), (root - chord, 0, 0)])
    sheet = Mesh.of(corners, np.array([(0, 1, 2), (0, 2, 3)]))
    edges = tube(corners[:2], 0.009, 4), tube(corners[2:], 0.005, 4)
    return Mesh.joined([sheet, *(edge.brightened(3) for edge in edges)])


def plane(rng: Generator) -> Mesh:
    """Builds an aircraft with straight, swept or delta wings, and at times engines or stores."""
    girth = rng.uniform(0.035, 0.075)
    radii = girth * np.array([0.3, rng.uniform(0.6, 1), 1, 1, rng.uniform(0.4, 1), 0.35])
    body = tube(np.outer([0.5, 0.38, 0.2, -0.15, -0.35, -0.5], (1, 0, 0)), radii, 10)
    sweep = rng.choice([rng.uniform(0, 0.2), rng.uniform(0.35, 0.9)], p=(0.3, 0.7))
    span = rng.uniform(0.45, 0.68) - 0.25 * sweep
    root, chord = rng.uniform(0.08, 0.24), rng.uniform(0.14, 0.22) + 0.3 * sweep * rng.random()
    surfaces = [
        _wing(root, chord, span, sweep, rng.uniform(0.15, 0.7)),
        _wing(-0.35, 0.13, rng.uniform(0.13, 0.24), sweep, 0.5),
    ]
    half = [part.brightened(log_uniform(rng, 0.08, 1.5)) for part in surfaces]
    for share in rng.uniform(0.25, 1, rng.integers(0, 4)):
        nose = np.array([root - share * span * math.tan(sweep) + 0.06, share * span, -0.015])
        pod = tube([nose, nose - (rng.uniform(0.05, 0.16), 0, 0)], rng.uniform(0.01, 0.03), 6)
        half.append(pod.brightened(log_uniform(rng, 1, 8)))
    side, fin = Mesh.joined(half), _wing(-0.3, 0.18, rng.uniform(0.1, 0.2), 0.6, 0.4)
    other_side = side.scaled((1, -1, 1)).brightened(log_uniform(rng, 0.4, 2.5))
    parts = [body.brightened(2), side, other_side, fin.turned(math.pi / 2)]
    whole = Mesh.joined(parts).scaled(log_uniform(rng, 0.6, 15))
    return whole.turned(rng.normal(0, 0.12) + math.pi * chance(rng, 0.1), rng.normal(0, 0.08))


def boat(rng: Generator) -> Mesh:
    """Builds a boat, from an open dinghy to a slender ship. At times it is heeled or capsized."""
    half_beam = log_uniform(rng, 0.05, 0.16)
    depth = half_beam * rng.uniform(0.5, 1.2)
    x = np.linspace(-0.5, 0.5, 11)
    bow = 1 - np.maximum(2 * x, 0) ** rng.uniform(1.6, 3.5)
    stern = 1 - rng.uniform(0.05, 0.9) * np.minimum(2 * x, 0) ** 2
    width = half_beam * np.maximum(bow * stern, 0.02)
    deck = -depth * (0.05 if chance(rng, 0.55) else 0.75)
    across = np.array([-1, -0.8, 0, 0.8, 1, 0.88, 0.8, -0.8, -0.88])
    up = np.array([0, -0.75 * depth, -depth, -0.75 * depth, 0, 0, deck, deck, 0])
    rings = np.stack(np.broadcast_arrays(x[:, None], width[:, None] * across, up), axis=-1)
    rings = np.concatenate([rings[:1] * (1, 0, 1), rings])
    planks = np.array([1, 1, 1, 1, 3, 1, log_uniform(rng, 0.05, 1), 1, 3])
    parts = [skin(rings).brightened(np.tile(planks, len(x)).repeat(2))]
    rail, rail_gain = rng.uniform(0.003, 0.01), log_uniform(rng, 1, 8)
    for side in (-1, 1):
        parts.append(tube(np.c_[x, side * width, 0 * x], rail, 4).brightened(rail_gain))
    for place in rng.uniform(-0.35, 0.25, rng.integers(0, 5)):
        if deck < -0.5 * depth:
            fitting = cuboid((0.04, 1.7 * half_beam, 0.01)).moved((place, 0, -0.2 * depth))
        else:
            size = rng.uniform((0.03, 0.4 * half_beam, 0.02), (0.25, 1.3 * half_beam, half_beam))
            fitting = cuboid(size).moved((place, 0, deck))
        parts.append(fitting.brightened(log_uniform(rng, 0.2, 2)))
    heel = rng.choice([0, 0.6, math.pi], p=(0.75, 0.13, 0.12)) + rng.normal(0, 0.1)
    return Mesh.joined(parts).scaled(log_uniform(rng, 0.8, 15)).turned(heel, rng.normal(0, 0.03))
