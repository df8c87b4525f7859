"""Times the simulator, beside casting rays into the same scenes with Embree."""

import importlib.util
import itertools
import math
from functools import partial

import numpy as np

from ..sim import SimConfig, Simulator
from ..sim.shapes.mesh import Mesh
from . import live
from .bench import Bench, Job
from .table import Size

# The number of scenes in each timed job.
_SCENES = 6


def _ray_casting(simulator: Simulator, size: Size) -> Job:
    """Returns a job that casts rays into the simulator's scenes, and shades nothing.

    It casts one ray for every two cells of the ping, which is the least that leaves no holes.
    """
    from embreex import mesh_construction, rtcore_scene

    def cast(seed: int) -> None:
        sensor, scene = simulator.scene(np.random.default_rng(seed))
        floor = Mesh.of(1e3 * np.array([(-1, -1, 0), (2, 0, 0), (-1, 1, 0)]), np.array([(0, 1, 2)]))
        mesh = Mesh.joined([floor, *(body.mesh for body in scene.bodies)])
        world = rtcore_scene.EmbreeScene()
        vertices = sensor.to_own_frame(mesh.vertices).astype(np.float32)
        mesh_construction.TriangleMesh(world, vertices, mesh.faces.astype(np.int32))
        world.run(origins, rays, query="DISTANCE")

    across, up = np.meshgrid(np.linspace(-1, 1, size.beams), np.linspace(-0.2, 0.2, size.bins // 2))
    rays = np.stack([np.cos(across), np.sin(across), up], -1).reshape(-1, 3).astype(np.float32)
    origins = np.zeros_like(rays)
    return lambda: list(map(cast, range(_SCENES)))


def _time_size(bench: Bench, size: Size, has_embree: bool) -> dict[str, float]:
    """Times simulation at one size, and returns the baseline's milliseconds by its name."""
    simulator = Simulator(SimConfig(bins=size.bins, beams=size.beams, fov=math.degrees(2)))
    others = {"Embree's rays alone": _ray_casting(simulator, size)} if has_embree else {}
    times = bench.compare(
        "simulate", size, lambda: list(map(simulator.ping, range(_SCENES))), others, each=_SCENES
    )
    numbers = itertools.count()

    def arguments(flag: str, count: int) -> list[object]:
        out = bench.folder / f"{size}-{next(numbers)}"
        return ["simulate", flag, out, "--count", count, "--bins", size.bins, "--beams", size.beams]

    for flag in ("--out", "--bag"):
        bench.command(f"simulate {flag}", size, partial(arguments, flag), times)
    return times


def run(bench: Bench) -> None:
    """Times the simulator from Python, as a command and as a node, at each size."""
    if not (has_embree := bool(importlib.util.find_spec("embreex"))):
        print("  Embree is not timed: install embreex, or run `make bench`")
    live.periods(bench, {size: _time_size(bench, size, has_embree) for size in bench.sizes})
