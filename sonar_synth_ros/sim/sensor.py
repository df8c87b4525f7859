"""Describes the simulated sonar's beams, range window and pose."""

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

# The number of rays across the vertical beam.
_ELEVATION_SAMPLES = 640
# The share of sonars that are in a mode with half the beams and few range bins.
_COARSE_SHARE = 0.08
# Bands of fields of view in degrees, and the odds of each. Most sonars are either narrow and
# lens-based, or about as wide as an array can be.
_FOVS, _FOV_ODDS = ((25, 45), (45, 115), (115, 130)), (0.33, 0.32, 0.35)


@dataclass(frozen=True)
class Sensor:
    """A sonar and its pose. Angles are in radians, and lengths in metres.

    The world has x forward, y to port and z up from the mean floor.
    """

    fov: float
    beams: int
    bins: int
    window: tuple[float, float]
    """The minimum and maximum range."""
    aperture: float
    """The vertical beam width, between the half-power points."""
    flatness: float
    """The exponent of the vertical beam pattern: 2 is Gaussian, and higher has a flatter top."""
    side_lobe_gain: float
    """The gain of a broad pedestal under the vertical beam, which stands for its side lobes."""
    position: tuple[float, float, float]
    tilt: float
    """The angle by which the sonar points below the horizontal."""
    roll: float
    side_scan: bool = False
    open_water: bool = False
    """Whether the sonar sees little or no floor."""

    @staticmethod
    def random(rng: Generator, config: SimConfig, length: float) -> Sensor:
        """Draws a sonar and its pose. Its window is `length` long, unless `config` fixes that."""
        if config.side_scan_share and chance(rng, config.side_scan_share):
            return Sensor._side_scan(rng, length)
        fov = config.fov or rng.uniform(*_FOVS[rng.choice(len(_FOVS), p=_FOV_ODDS)])
        usual_beams = (96, 128, 128, 256) if fov < 45 else (256, 256, 512)
        beams = config.beams or int(rng.choice(usual_beams))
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
            side_lobe_gain=decibels(rng, -28, -12),
            position=(0.0, 0.0, aim * math.sin(grazing)),
            tilt=grazing + aperture * rng.uniform(-0.15, 0.15),
            roll=rng.normal(0, 0.15 if chance(rng, 0.2) else 0.03),
            open_water=open_water,
        )

    @staticmethod
    def _side_scan(rng: Generator, length: float) -> Sensor:
        """Draws a sonar that sees a square tile from so far that its beams are almost parallel."""
        side, distance = int(rng.integers(220, 400)), 4 * length
        grazing = math.radians(log_uniform(rng, 12, 45))
        return Sensor(
            fov=length / distance,
            beams=side,
            bins=side,
            window=(distance - length / 2, distance + length / 2),
            aperture=math.radians(20),
            flatness=4,
            side_lobe_gain=0.01,
            position=(0.0, 0.0, distance * math.sin(grazing)),
            tilt=grazing,
            roll=0,
            side_scan=True,
        )

    @property
    def length(self) -> float:
        """The length of the range window."""
        return self.window[1] - self.window[0]

    @property
    def geometry(self) -> PolarGeometry | PlainGeometry:
        """The geometry of the sonar's pings."""
        if self.side_scan:
            return PlainGeometry((self.bins, self.beams), "top", self.window)
        return PolarGeometry.even((self.bins, self.beams), fov=self.fov, window=self.window)

    @cached_property
    def axes(self) -> np.ndarray:
        """The rotation matrix from the sonar's frame to the world's."""
        return rotation(self.roll, self.tilt)

    def advanced(self, metres: float) -> Sensor:
        """Returns a copy that has moved forward along the world's x axis."""
        return replace(self, position=(self.position[0] + metres, *self.position[1:]))

    def to_own_frame(self, points: np.ndarray) -> np.ndarray:
        """Converts points (count, 3) from the world's frame to the sonar's."""
        return (points - self.position) @ self.axes

    def sees(self, points: np.ndarray, vertical_reach: float, margin: float = 0) -> np.ndarray:
        """Returns which of the world points (count, 3) are in view.

        A point may lie `vertical_reach` times the aperture above or below the beam's axis, and
        `margin` metres outside the sides of the fan.
        """
        x, y, z = self.to_own_frame(points).T
        distance = np.sqrt(x * x + y * y + z * z)
        return (
            (np.abs(y) < x * math.tan(self.fov / 2) + margin)
            & (np.abs(z) < distance * math.sin(vertical_reach * self.aperture))
            & (distance > self.window[0])
            & (distance < self.window[1])
        )

    def vertical_pattern(self) -> tuple[float, np.ndarray]:
        """Returns the largest tangent of elevation, and the two-way gain of each ray.

        The rays have evenly spaced tangents, from minus that largest one to plus it.
        """
        reach = math.tan(1.2 * self.aperture)
        steps = np.linspace(-1, 1, _ELEVATION_SAMPLES)
        off_axis = np.abs(2 * np.arctan(steps * reach) / self.aperture)
        return reach, 0.5 ** (off_axis**self.flatness) + self.side_lobe_gain * (1 - steps**2) ** 2
