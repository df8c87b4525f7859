"""From a vehicle's world frame to latitude and longitude."""

from __future__ import annotations

import cmath
import math
import re
from dataclasses import dataclass

import numpy as np

# WGS 84.
_EQUATOR_RADIUS, _ECCENTRICITY_SQUARED = 6_378_137.0, 6.694_379_990_14e-3
# Metres: a leg is long enough to show a heading through a receiver's scatter.
_LEG = 20.0
_MAX_STRETCH, _LEG_MEMORY = 1.3, 0.8
_MAX_DISAGREEMENT = math.radians(15)


def _metres_per_degree(latitude: float) -> tuple[float, float]:
    """Eastward and northward."""
    squash = 1 - _ECCENTRICITY_SQUARED * math.sin(math.radians(latitude)) ** 2
    across = math.radians(_EQUATOR_RADIUS) / math.sqrt(squash)
    return across * math.cos(math.radians(latitude)), across * (1 - _ECCENTRICITY_SQUARED) / squash


def _wrapped(longitude: float) -> float:
    return (longitude + 180) % 360 - 180


def moved_on_earth(latitude: float, longitude: float, offset: complex) -> tuple[float, float]:
    """By a short way, in metres east (real) and north (imaginary)."""
    east, north = _metres_per_degree(latitude)
    return latitude + offset.imag / north, _wrapped(longitude + offset.real / east)


class Compass:
    """Which way a world frame points.

    It is taken to be east, north, up, or north, east, down if its name has `ned` (REP 103), until
    the vehicle's fixes show that it is turned.
    """

    def __init__(self, frame: str) -> None:
        self.is_ned = bool(re.search(r"(^|[_/])ned($|[_/])", frame, re.IGNORECASE))
        self._leg_start: Anchor | None = None
        self._legs = 0j
        self.turn = 0.0
        """Radians anticlockwise from where the frame should point."""

    def _unturned(self, vector: np.ndarray) -> complex:
        return complex(vector[1], vector[0]) if self.is_ned else complex(vector[0], vector[1])

    def east_north(self, vector: np.ndarray) -> complex:
        return self._unturned(vector) * cmath.rect(1, self.turn)

    def learn(self, anchor: Anchor) -> None:
        start = self._leg_start = self._leg_start or anchor
        sailed = self._unturned(anchor.position - start.position)
        if abs(sailed) < _LEG:
            return
        east, north = _metres_per_degree(start.latitude)
        made_good = complex(
            _wrapped(anchor.longitude - start.longitude) * east,
            (anchor.latitude - start.latitude) * north,
        )
        self._leg_start = anchor
        if 1 / _MAX_STRETCH < abs(made_good / sailed) < _MAX_STRETCH:
            self._legs = _LEG_MEMORY * self._legs + made_good / sailed
            turn = cmath.phase(self._legs)
            # A small turn is more likely the fixes' error than the vehicle's.
            self.turn = turn if abs(turn) > _MAX_DISAGREEMENT else 0.0


@dataclass(frozen=True, eq=False)
class Anchor:
    """A fix, and where in the world frame it was taken."""

    latitude: float
    longitude: float
    position: np.ndarray
    compass: Compass

    def locate(self, position: np.ndarray) -> tuple[float, float]:
        """Latitude and longitude."""
        offset = self.compass.east_north(position - self.position)
        return moved_on_earth(self.latitude, self.longitude, offset)
