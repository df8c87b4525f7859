"""Short distances on the WGS 84 ellipsoid, as complex metres: east is real, north imaginary."""

import math
import re
from typing import TypeVar

import numpy as np

Degrees = TypeVar("Degrees", float, np.ndarray)

_EQUATOR_RADIUS, _ECCENTRICITY_SQUARED = 6_378_137.0, 6.694_379_990_14e-3


def _metres_per_degree(latitude: float) -> tuple[float, float]:
    """Eastward and northward."""
    squash = 1 - _ECCENTRICITY_SQUARED * math.sin(math.radians(latitude)) ** 2
    across = math.radians(_EQUATOR_RADIUS) / math.sqrt(squash)
    return across * math.cos(math.radians(latitude)), across * (1 - _ECCENTRICITY_SQUARED) / squash


def _wrapped(longitude: Degrees) -> Degrees:
    return (longitude + 180) % 360 - 180


def moved_on_earth(latitude: float, longitude: float, offset: complex) -> tuple[float, float]:
    """Returns the latitude and longitude that lie `offset` away."""
    east, north = _metres_per_degree(latitude)
    return latitude + offset.imag / north, _wrapped(longitude + offset.real / east)


def offsets_from(latitude: float, longitude: float, places: np.ndarray) -> np.ndarray:
    """The inverse of `moved_on_earth`, for rows of latitude and longitude."""
    east, north = _metres_per_degree(latitude)
    return _wrapped(places[:, 1] - longitude) * east + 1j * (places[:, 0] - latitude) * north


def has_z_down(frame: str) -> bool:
    """By REP 103, such a frame's name says so: north, east, down, or forward, right, down."""
    return bool(re.search(r"(^|[_/])(ned|frd)($|[_/])", frame, re.IGNORECASE))


def from_above(frame: str, vector: np.ndarray) -> complex:
    """Returns a world frame's vector as east and north, if that frame points as REP 103 says."""
    x, y = vector[:2].tolist()
    return complex(y, x) if has_z_down(frame) else complex(x, y)
