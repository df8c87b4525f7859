"""Seeded scenes and surveys."""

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
from .scene import Scene, span_of
from .sensor import Sensor
from .shapes.catalogue import SHAPES
from .shapes.mesh import Mesh
from .shapes.targets import Target, target

_log = logging.getLogger(__name__)
# Shares of a fixed range between which a mesh can show.
_SPANS = 0.002, 1.0
_SHAPE_TRIES = 10


@dataclass(frozen=True, eq=False)
class SimulatedPing:
    ping: Ping
    annotations: list[Annotation]
    sensor: Sensor
    foreground: np.ndarray
    """The pixels of every body: targets, clutter and walls."""
    depth: DepthFrame | None = None
    """What a base image was made from."""


def record(rng: Generator, echoes: Echoes, sensor: Sensor, receiver: Receiver) -> SimulatedPing:
    ping = Ping(receiver.record(rng, echoes.power), sensor.geometry)
    annotations = [as_displayed(each, ping.scaled) for each in echoes.annotations(receiver)]
    return SimulatedPing(ping, annotations, sensor, echoes.foreground)


def warn_of_unseen(classes: Sequence[str], seen: Collection[str]) -> None:
    """`seen` holds the classes of which some target showed clearly."""
    if unseen := [name for name in classes if name not in seen]:
        _log.warning(
            "no %s shows clearly in any ping: make more pings, or choose a range that is 2 to 20 "
            "times its length",
            " or ".join(unseen),
        )


class Simulator:
    """The same seed always gives the same pings."""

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
        for each in self.targets:
            if each.size and not _SPANS[0] <= each.size / length <= _SPANS[1]:
                shortest, longest = each.size / _SPANS[1], each.size / _SPANS[0]
                raise SonarError(
                    f"{each.label} is {each.size:.3g} m long, and the range spans {length:.3g} m: "
                    f"give a range of {shortest:.3g} to {longest:.3g} m, "
                    "or check the mesh's unit"
                )

    def _draw_target(self, rng: Generator) -> tuple[Target, Mesh]:
        chosen = self.targets[rng.integers(len(self.targets))]
        mesh = chosen.shape(rng)
        # Built-in shapes come in many sizes, of which a fixed range may hold only the smaller.
        longest = 0.6 * np.ptp(self.config.range) if self.config.range else math.inf
        for _ in range(0 if chosen.size else _SHAPE_TRIES):
            if mesh.extent.max() <= longest:
                break
            mesh = min(mesh, chosen.shape(rng), key=lambda each: each.extent.max())
        return chosen, mesh

    def changed(self, **settings: Any) -> Simulator:
        """With the same targets, whose meshes are not read again."""
        other = copy.copy(self)
        other.config = self.config.changed(**settings)
        return other

    def _sensor(self, rng: Generator, kind: Target, mesh: Mesh) -> Sensor:
        return Sensor.random(rng, self.config, mesh.extent.max() / span_of(rng, self.config, kind))

    def scene(self, rng: Generator) -> tuple[Sensor, Scene]:
        first = self._draw_target(rng)
        sensor = self._sensor(rng, *first)
        floor = Floor.random(rng, sensor.length)
        if sensor.side_scan:  # It looks at the floor, and is turned up until that shows.
            floor = replace(floor, reflectivity=decibels(rng, -10, 2))
        elif sensor.open_water and chance(rng, 0.5):
            floor = replace(floor, reflectivity=floor.reflectivity * decibels(rng, -25, -8))
        scene = Scene(floor)
        for _ in range(1 + chance(rng, 0.3) if chance(rng, self.config.wall_share) else 0):
            scene.add_wall(rng, sensor)
        if not sensor.open_water and chance(rng, self.config.rubble_share):
            scene.add_rubble_field(rng, sensor)
        empty = chance(rng, self.config.empty_share)
        scene.populate(rng, sensor, self.config, self.targets, None if empty else first)
        return sensor, scene

    def objects_alone(self, seed: int | Sequence[int]) -> tuple[Sensor, Echoes]:
        """A scene whose floor is silent."""
        sensor, scene = self.scene(np.random.default_rng(seed))
        return sensor, render_echoes(
            Scene(replace(scene.floor, reflectivity=0), scene.bodies), sensor
        )

    def realisations(self, seed: int | Sequence[int]) -> Iterator[SimulatedPing]:
        """One scene of one random sonar, again and again, each time with another look."""
        rng = np.random.default_rng(seed)
        sensor, scene = self.scene(rng)
        while self.config.sensor == "depth_camera":
            shot = Camera.random(rng, sensor, scene).photograph(scene)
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
        return next(self.realisations(seed))

    def survey(self, seed: int, step: float) -> Iterator[SimulatedPing]:
        """An endless straight run over one seabed, `step` metres a ping."""
        rng = np.random.default_rng(seed)
        sensor = self._sensor(rng, *self._draw_target(rng))
        # Flown as a pilot would: low, with the beam's upper edge reaching past the last bin.
        altitude = 0.17 * sensor.window[1]
        tilt = math.asin(0.17) + 0.4 * sensor.aperture
        sensor = replace(
            sensor, position=(0.0, 0.0, altitude), tilt=tilt, roll=0.0, open_water=False
        )
        floor = Floor.random(rng, sensor.length)
        scene = Scene(replace(floor, reflectivity=max(floor.reflectivity, 0.05)))
        receiver = Receiver.random(rng, sensor.bins, sensor.beams)
        stocked = -sensor.length
        ahead: deque[tuple[Future[Echoes], Sensor]] = deque()
        with ThreadPoolExecutor(threads := thread_count()) as pool:
            for travelled in itertools.count(0.0, step):
                # New objects are placed beyond the last bin, so none appears in mid-picture.
                stocked, reach = (
                    max(stocked, travelled - sensor.length),
                    travelled + sensor.window[1],
                )
                # Placing and recording share `rng`, so they keep their order for any threads.
                while ahead and (len(ahead) > threads or stocked < reach):
                    echoes, there = ahead.popleft()
                    yield record(rng, echoes.result(), there, receiver)
                while stocked < reach:
                    stocked += sensor.length
                    view = sensor.advanced(stocked)
                    scene.populate(rng, view, self.config, self.targets, self._draw_target(rng))
                scene.bodies = [
                    body for body in scene.bodies if body.centre[0] + body.radius > travelled
                ]
                here = sensor.advanced(travelled)
                ahead.append(
                    (pool.submit(render_echoes, Scene(scene.floor, [*scene.bodies]), here), here)
                )
