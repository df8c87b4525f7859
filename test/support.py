"""Helpers that several test folders share."""

import math
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from sonar_synth_ros.sim.floor import Floor
from sonar_synth_ros.sim.material import Material
from sonar_synth_ros.sim.render.echoes import render_echoes
from sonar_synth_ros.sim.render.receiver import Receiver
from sonar_synth_ros.sim.scene import Body, Scene
from sonar_synth_ros.sim.sensor import Sensor
from sonar_synth_ros.sim.shapes.catalogue import tyre
from sonar_synth_ros.sim.simulator import record

ROOT = Path(__file__).parents[1]
MATT = Material(2, 1, 0, 10, 0, 1, 0, 0, 0, 0, 0, 0, 0)
SENSOR = Sensor(math.radians(90), 256, 400, (0.5, 6.5), 0.45, 4, 0.001, (0, 0, 1.5), 0.42, 0)
GEOMETRY = {"fov": 90, "range_min": 0.5, "range_max": 6.5}


def need(present, what):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def copy_of_checkout(folder):
    made = ".*", "__pycache__", "*.egg-info", "build", "dist", "install", "log", "out", "runs"
    return shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(*made))


def assert_imports_nothing_heavy(code):
    check = "import sys; assert not {'torch', 'numba', 'rclpy'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", f"{code}; {check}"]).returncode == 0


def flat_scene(*placed):
    """Labelled meshes, each at its (x, y, z), on a flat and even floor."""
    floor = Floor(np.zeros((3, 256, 256), np.float32), np.zeros((3, 5)), 0.05, 0.0)
    bodies = [
        Body(label, label, mesh.grounded().moved(at), MATT, np.array(at), 0)
        for label, mesh, at in placed
    ]
    return Scene(floor, bodies)


@cache
def tyre_ping():
    """One plain tyre, 4 m away and 20 degrees to starboard."""
    rng = np.random.default_rng(3)
    mesh = tyre(rng)
    mesh = mesh.scaled(0.8 / mesh.extent.max())
    x, y = 4 * math.cos(math.radians(20)), -4 * math.sin(math.radians(20))
    at = math.sqrt(x * x - (1.5 - 0.7 * mesh.extent[2]) ** 2), y, 0
    echoes = render_echoes(flat_scene(("tyre", mesh, at)), SENSOR)
    return record(rng, echoes, SENSOR, Receiver.random(rng, SENSOR.bins, SENSOR.beams))
