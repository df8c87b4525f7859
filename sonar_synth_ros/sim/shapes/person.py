"""Builds a random person with jointed limbs."""

import math

import numpy as np
from numpy.random import Generator

from ..sampling import chance
from .mesh import Mesh, ball, cuboid, lathe, rotation, tube

POSES = ("lying", "standing", "swimming")
_DOWN = np.array([0.0, 0.0, -1.0])
# The torso's profile for a stature of 1.75 m: half width, and height above the hips.
_TORSO = [(0, -0.1), (0.15, -0.07), (0.18, 0.03), (0.16, 0.2), (0.19, 0.4), (0.19, 0.5), (0, 0.57)]


def _limb(
    root: np.ndarray, turn: np.ndarray, bend: float, length: float, radii: np.ndarray
) -> tuple[Mesh, np.ndarray, np.ndarray]:
    """Returns a limb of two segments from a ball joint, its far end, and that end's orientation."""
    joint = root + turn @ _DOWN * length
    end_turn = turn @ rotation(pitch=bend)
    end = joint + end_turn @ _DOWN * length
    return tube([root, joint, end], radii), end, end_turn


def _leg(rng: Generator, side: int, pose: str, girth: float, fins: bool) -> list[Mesh]:
    spread, swing, knee = {
        "lying": (rng.uniform(0, 0.45), rng.uniform(-0.35, 0.05), rng.exponential(0.3)),
        "standing": (rng.uniform(0.02, 0.25), rng.uniform(-0.4, 0.2), rng.exponential(0.2)),
        "swimming": (rng.uniform(0.02, 0.35), rng.uniform(-0.45, 0.3), rng.exponential(0.4)),
    }[pose]
    turn = rotation(side * spread, swing) @ rotation(yaw=side * rng.uniform(0, 0.9))
    hip = np.array([0, side * 0.095, 0])
    radii = np.array([0.09, 0.062, 0.045]) * girth
    leg, ankle, shin = _limb(hip, turn, min(knee, 1.5), 0.43, radii)
    if fins:
        blade = cuboid((0.025, 0.2, 0.5)).moved((0, 0, -0.5))
        return [leg, Mesh.of(blade.vertices @ shin.T + ankle, blade.faces)]
    return [leg, tube([ankle, ankle + shin @ (0.16, 0, -0.06)], (0.048, 0.036), 6)]


def _arm(rng: Generator, side: int, pose: str, girth: float) -> Mesh:
    spread = rng.uniform(0.1, 0.9) if chance(rng, 0.55) else rng.uniform(0.9, 2.8)
    swing = rng.uniform(-0.3, 0.1) if pose == "lying" else rng.uniform(-1.1, 0.3)
    twist = rng.choice([-1, 1]) * rng.uniform(1.1, 1.6) if pose == "lying" else rng.uniform(-1, 1)
    turn = rotation(side * spread, swing) @ rotation(yaw=twist)
    shoulder = np.array([0, side * 0.2, 0.48])
    radii = np.array([0.058, 0.046, 0.036]) * girth
    return _limb(shoulder, turn, -rng.uniform(0, 1.5), 0.33, radii)[0]


def person(rng: Generator, pose: str | None = None) -> Mesh:
    """Builds a person of random build, at times with diving gear.

    `pose` is one of `POSES`, and is drawn at random if it is not given.
    """
    pose = pose or str(rng.choice(POSES, p=(0.5, 0.17, 0.33)))
    girth = rng.uniform(0.9, 1.3)
    diver = chance(rng, {"lying": 0.1, "standing": 0.4, "swimming": 0.7}[pose])
    # The air in lungs and cylinders makes them the strongest reflectors.
    parts = [
        lathe(_TORSO, 12).scaled((0.65 * girth, girth**0.5, 1)).brightened(rng.uniform(1, 2.5)),
        ball(10).scaled((0.105, 0.09, 0.125)).moved((rng.uniform(-0.02, 0.05), 0, 0.7)),
    ]
    for side in (-1, 1):
        parts += _leg(rng, side, pose, girth, fins=diver and pose == "swimming")
        parts.append(_arm(rng, side, pose, girth))
    if diver:
        parts.append(tube([(-0.21, 0, 0), (-0.21, 0, 0.5)], 0.09).brightened(rng.uniform(1, 4)))
    # Clothes and wet suits hold air too, so a body echoes more than bare rubber or stone.
    body = Mesh.joined(parts).brightened(3).scaled(rng.uniform(1.5, 1.95) / 1.75)
    if pose == "standing":
        return body.turned(rng.normal(0, 0.05), rng.normal(0.08, 0.12))
    if pose == "swimming":
        return body.turned(yaw=rng.normal(0, 0.25)).turned(pitch=rng.normal(1.45, 0.18))
    face_down = 0 if diver else rng.choice([0, math.pi, 1.2, -1.2], p=(0.4, 0.45, 0.075, 0.075))
    return body.turned(yaw=face_down + rng.normal(0, 0.12)).turned(pitch=math.pi / 2)
