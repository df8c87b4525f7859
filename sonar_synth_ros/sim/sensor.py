"""The simulated sonar, and where it looks from."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from ..sonar import PlainGeometry, PolarGeometry
from .config import SimConfig
from .sampling import chance, decibels, log_uniform
from .shapes.mesh import rotation

_ELEVATION_SAMPLES = 640
# Of sonars: those in a mode with half the beams and few range bins.
_COARSE_SHARE = 0.08
# Degrees. Most sonars are narrow and lens-based, or about as wide as an array can be.
_FOVS, _FOV_ODDS = ((25, 45), (45, 115), (115, 130)), (0.33, 0.32, 0.35)


@dataclass(frozen=True)
class Sensor:
    """Angles are radians. The world has x forward, y to port and z up from the mean floor."""

    fov: float
    beams: int
    bins: int
    window: tuple[float, float]
    aperture: float
    """Vertical, between the half-power points."""
    flatness: float
    """2 is a Gaussian vertical beam; higher is flatter, with sharper edges."""
    skirt: float
    position: tuple[float, float, float]
    tilt: float
    roll: float
    side_scan: bool = False
    open_water: bool = False

    @staticmethod
    def random(rng: Generator, config: SimConfig, length: float) -> Sensor:
        """A sonar, and a view of the floor, whose range spans `length` unless it is fixed."""
        if config.side_scan_share and chance(rng, config.side_scan_share):
            return Sensor._side_scan(rng, length)
        fov = config.fov or (rng.uniform(*_FOVS[rng.choice(len(_FOVS), p=_FOV_ODDS)]))
        beams = config.beams or int(
            rng.choice((96, 128, 128, 256) if fov < 45 else (256, 256, 512))
        )
        bins = config.bins or int(rng.integers(320, 640))
        if not (config.beams or config.bins) and chance(rng, _COARSE_SHARE):
            beams, bins = beams // 2, int(rng.integers(120, 320))
        starts_far_off = fov < 45 or chance(rng, 0.12)
        near = length * (rng.uniform(0.02, 0.75) if starts_far_off else rng.uniform(0, 0.1))
        if config.near_share is not None:
            near = length * config.near_share / (1 - config.near_share)
        window = config.range or (near, near + length)
        aperture = math.radians(rng.uniform(12, 26))
        grazing, reach = math.radians(log_uniform(rng, 9, 45)), rng.uniform(0.35, 0.75)
        open_water = chance(rng, config.open_water_share)
        if open_water:  # The middle of the beam meets the floor at the last bins, or past them.
            grazing, reach = math.radians(rng.uniform(10, 35)), rng.uniform(0.7, 1.3)
        aim = window[0] + (window[1] - window[0]) * reach
        return Sensor(
            fov=math.radians(fov),
            beams=beams,
            bins=bins,
            window=window,
            aperture=aperture,
            flatness=log_uniform(rng, 2, 7),
            skirt=decibels(rng, -28, -12),
            position=(0.0, 0.0, aim * math.sin(grazing)),
            tilt=grazing + aperture * rng.uniform(-0.15, 0.15),
            roll=rng.normal(0, 0.15 if chance(rng, 0.2) else 0.03),
            open_water=open_water,
        )

    @staticmethod
    def _side_scan(rng: Generator, length: float) -> Sensor:
        """A square tile, seen from so far that its beams are all but parallel."""
        side, distance = int(rng.integers(220, 400)), 4 * length
        grazing = math.radians(log_uniform(rng, 12, 45))
        return Sensor(
            fov=length / distance,
            beams=side,
            bins=side,
            window=(distance - length / 2, distance + length / 2),
            aperture=math.radians(20),
            flatness=4,
            skirt=0.01,
            position=(0.0, 0.0, distance * math.sin(grazing)),
            tilt=grazing,
            roll=0,
            side_scan=True,
        )

    @property
    def length(self) -> float:
        return self.window[1] - self.window[0]

    @property
    def geometry(self) -> PolarGeometry | PlainGeometry:
        if self.side_scan:
            return PlainGeometry((self.bins, self.beams), "top", self.window)
        return PolarGeometry.even((self.bins, self.beams), fov=self.fov, window=self.window)

    @cached_property
    def axes(self) -> np.ndarray:
        """Turns the sonar's frame into the world's."""
        return rotation(self.roll, self.tilt)

    def advanced(self, metres: float) -> Sensor:
        return replace(self, position=(self.position[0] + metres, *self.position[1:]))

    def to_own_frame(self, points: np.ndarray) -> np.ndarray:
        return (points - self.position) @ self.axes

    def sees(self, points: np.ndarray, vertical_reach: float, margin: float = 0) -> np.ndarray:
        """Which world points are in view, within this many apertures of the beam's middle."""
        x, y, z = self.to_own_frame(points).T
        distance = np.sqrt(x * x + y * y + z * z)
        return (
            (np.abs(y) < x * math.tan(self.fov / 2) + margin)
            & (np.abs(z) < distance * math.sin(vertical_reach * self.aperture))
            & (distance > self.window[0])
            & (distance < self.window[1])
        )

    def vertical_pattern(self) -> tuple[float, np.ndarray]:
        """Two-way gain at evenly spaced tangents of elevation, and the largest tangent."""
        reach = math.tan(1.2 * self.aperture)
        steps = np.linspace(-1, 1, _ELEVATION_SAMPLES)
        off_axis = np.abs(2 * np.arctan(steps * reach) / self.aperture)
        return reach, 0.5 ** (off_axis**self.flatness) + self.skirt * (1 - steps**2) ** 2
