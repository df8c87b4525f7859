"""Simulates single pings and whole surveys, reproducibly from a seed."""

from __future__ import annotations

import copy
import itertools
import logging
import math
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from ..errors import SonarError
from ..sonar import OBJECT, Annotation, Ping
from ..sonar.ping import base_ping
from ..system.names import unknown_name
from ..system.parallel import thread_count
from .config import SimConfig
from .floor import Floor
from .render.camera import Camera, DepthFrame
from .render.echoes import Echoes, render_echoes
from .render.multipath import in_real_water
from .render.receiver import Receiver
from .render.salience import as_displayed
from .render.strays import with_strays
from .sampling import chance, decibels
from .scene import MAX_SPAN, Scene, span_of
from .sensor import Sensor
from .shapes.catalogue import SHAPES
from .shapes.mesh import Mesh
from .shapes.targets import Target, target

_log = logging.getLogger(__name__)
# A user's mesh shows only if its length is between these shares of a fixed range window.
_MIN_MESH_SPAN, _MAX_MESH_SPAN = 0.002, 1.0
# How often a built-in shape is drawn again while it is too long for a fixed range window.
_SHAPE_TRIES = 10
# A survey's altitude, as a share of the maximum range.
_SURVEY_ALTITUDE = 0.17


@dataclass(frozen=True, eq=False)
class SimulatedPing:
    """A simulated ping, with its ground truth and the sensor that made it."""

    ping: Ping
    annotations: list[Annotation]
    sensor: Sensor
    foreground: np.ndarray
    """The mask of the pixels of every body: targets, clutter and walls."""
    depth: DepthFrame | None = None
    """The depth frame that a base image was made from. It is None for a sonar."""


def record(rng: Generator, echoes: Echoes, sensor: Sensor, receiver: Receiver) -> SimulatedPing:
    """Passes clean echoes through the receiver, and returns the ping with its annotations."""
    ping = Ping(receiver.record(rng, echoes.power), sensor.geometry)
    annotations = [as_displayed(each, ping.scaled) for each in echoes.annotations(receiver)]
    return SimulatedPing(ping, annotations, sensor, echoes.foreground)


def warn_of_unseen(classes: Sequence[str], seen: Collection[str]) -> None:
    """Logs a warning that names the `classes` of which no target showed clearly.

    `seen` holds the classes of which one did.
    """
    if unseen := [name for name in classes if name not in seen]:
        _log.warning(
            "no %s shows clearly in any ping: make more pings, or choose a range that is 2 to 20 "
            "times its length",
            " or ".join(unseen),
        )


class Simulator:
    """Renders random scenes as labelled pings. The same seed always gives the same pings.

    `classes` lists the labels that its annotations can have. It raises `SonarError` if a target is
    unknown, or if a mesh cannot be read or does not suit a fixed range.
    """

    def __init__(self, config: SimConfig | None = None) -> None:
        self.config = config or SimConfig()
        self.targets = [target(spec) for spec in self.config.targets]
        labels = [each.label for each in self.targets] + [OBJECT] * self.config.label_clutter
        self.classes = list(dict.fromkeys(labels))
        known = [*self.classes, *SHAPES]
        for name in self.config.spans.keys() - known:
            raise SonarError(f"spans: {unknown_name('class', name, known)}")
        if self.config.range:
            self._check_sizes(self.config.range[1] - self.config.range[0])

    def _check_sizes(self, length: float) -> None:
        """Raises `SonarError` if a mesh cannot show in a range window `length` metres long."""
        for each in self.targets:
            if each.size and not _MIN_MESH_SPAN <= each.size / length <= _MAX_MESH_SPAN:
                shortest, longest = each.size / _MAX_MESH_SPAN, each.size / _MIN_MESH_SPAN
                raise SonarError(
                    f"{each.label} is {each.size:.3g} m long, and the range spans {length:.3g} m: "
                    f"give a range of {shortest:.3g} to {longest:.3g} m, "
                    "or check the mesh's unit"
                )

    def _draw_target(self, rng: Generator) -> tuple[Target, Mesh]:
        chosen = self.targets[rng.integers(len(self.targets))]
        mesh = chosen.shape(rng)
        # Built-in shapes come in many sizes, of which a fixed range may hold only the smaller.
        longest = MAX_SPAN * np.ptp(self.config.range) if self.config.range else math.inf
        for _ in range(0 if chosen.size else _SHAPE_TRIES):
            if mesh.extent.max() <= longest:
                break
            mesh = min(mesh, chosen.shape(rng), key=lambda each: each.extent.max())
        return chosen, mesh

    def changed(self, **settings: Any) -> Simulator:
        """Returns a copy with these `SimConfig` fields changed.

        The copy keeps the same targets, so their meshes are not read again.
        """
        other = copy.copy(self)
        other.config = self.config.changed(**settings)
        return other

    def _sensor(self, rng: Generator, chosen: Target, mesh: Mesh) -> Sensor:
        """Draws a sensor whose range, unless it is fixed, suits the size of this target."""
        length = mesh.extent.max() / span_of(rng, self.config, chosen)
        return Sensor.random(rng, self.config, length)

    def scene(self, rng: Generator) -> tuple[Sensor, Scene]:
        """Draws a sensor, and a scene of floor, walls, targets and clutter in its view."""
        first = self._draw_target(rng)
        sensor = self._sensor(rng, *first)
        floor = Floor.random(rng, sensor.length)
        if sensor.side_scan:  # A side-scan sonar's gain is raised until the floor shows.
            floor = replace(floor, reflectivity=decibels(rng, -10, 2))
        elif sensor.open_water and chance(rng, 0.5):
            floor = replace(floor, reflectivity=floor.reflectivity * decibels(rng, -25, -8))
        scene = Scene(floor)
        walls = 1 + chance(rng, 0.3) if chance(rng, self.config.wall_share) else 0
        for _ in range(walls):
            scene.add_wall(rng, sensor)
        if not sensor.open_water and chance(rng, self.config.rubble_share):
            scene.add_rubble_field(rng, sensor)
        empty = chance(rng, self.config.empty_share)
        scene.populate(rng, sensor, self.config, self.targets, None if empty else first)
        return sensor, scene

    def echoes_without_floor(self, seed: int | Sequence[int]) -> tuple[Sensor, Echoes]:
        """Returns a random sensor, and the clean echoes of a scene whose floor gives no echo."""
        sensor, scene = self.scene(np.random.default_rng(seed))
        silent_floor = replace(scene.floor, reflectivity=0)
        return sensor, render_echoes(Scene(silent_floor, scene.bodies), sensor)

    def realisations(self, seed: int | Sequence[int]) -> Iterator[SimulatedPing]:
        """Yields endless pings of the one scene and sensor that the seed gives.

        Each has its own receiver, noise, multipath and strays, or its own depth camera.
        """
        rng = np.random.default_rng(seed)
        sensor, scene = self.scene(rng)
        while self.config.sensor == "depth_camera":
            shot = Camera.random(rng, sensor, scene).render(scene)
            base = base_ping(shot.depth, rng)
            yield SimulatedPing(base, shot.annotations, sensor, shot.foreground, shot)
        echoes = render_echoes(scene, sensor)
        while True:
            strays = int(rng.integers(*self.config.strays_per_scene, endpoint=True))
            strays *= chance(rng, 1 - self.config.sparse_share)
            rendered = with_strays(rng, echoes, sensor, strays, self.config.clutter_label)
            receiver = Receiver.random(rng, sensor.bins, sensor.beams, open_water=sensor.open_water)
            if sensor.side_scan:
                receiver = receiver.for_side_scan(rng)
            else:
                rendered = in_real_water(rng, rendered, open_water=sensor.open_water)
            yield record(rng, rendered, sensor, receiver)

    def ping(self, seed: int | Sequence[int]) -> SimulatedPing:
        """Returns one ping of the scene that the seed gives."""
        return next(self.realisations(seed))

    def survey(self, seed: int, step: float) -> Iterator[SimulatedPing]:
        """Yields the pings of an endless straight run over one seabed, `step` metres apart."""
        rng = np.random.default_rng(seed)
        sensor = self._sensor(rng, *self._draw_target(rng))
        # It flies as a pilot would: low, with the beam's upper edge reaching past the last bin.
        position = 0.0, 0.0, _SURVEY_ALTITUDE * sensor.window[1]
        tilt = math.asin(_SURVEY_ALTITUDE) + 0.4 * sensor.aperture
        sensor = replace(sensor, position=position, tilt=tilt, roll=0.0, open_water=False)
        floor = Floor.random(rng, sensor.length)
        scene = Scene(replace(floor, reflectivity=max(floor.reflectivity, 0.05)))
        receiver = Receiver.random(rng, sensor.bins, sensor.beams)
        populated_to = -sensor.length
        pending: deque[tuple[Future[Echoes], Sensor]] = deque()
        with ThreadPoolExecutor(threads := thread_count()) as pool:
            for travelled in itertools.count(0.0, step):
                # New objects are placed beyond the last bin, so none appears in mid-picture.
                populated_to = max(populated_to, travelled - sensor.length)
                reach = travelled + sensor.window[1]
                # Placing and recording share `rng`, so their order must not depend on threads.
                while pending and (len(pending) > threads or populated_to < reach):
                    echoes, there = pending.popleft()
                    yield record(rng, echoes.result(), there, receiver)
                while populated_to < reach:
                    populated_to += sensor.length
                    view = sensor.advanced(populated_to)
                    scene.populate(rng, view, self.config, self.targets, self._draw_target(rng))
                scene.bodies = [b for b in scene.bodies if b.centre[0] + b.radius > travelled]
                here, snapshot = sensor.advanced(travelled), Scene(scene.floor, [*scene.bodies])
                pending.append((pool.submit(render_echoes, snapshot, here), here))
