"""Converts short distances on the WGS 84 ellipsoid to and from latitude and longitude.

An offset is a complex number of metres: east is its real part, and north its imaginary part.
Latitudes and longitudes are in degrees.
"""

import math
import re
from typing import TypeVar

import numpy as np

Degrees = TypeVar("Degrees", float, np.ndarray)

_EQUATOR_RADIUS, _ECCENTRICITY_SQUARED = 6_378_137.0, 6.694_379_990_14e-3


def _metres_per_degree(latitude: float) -> tuple[float, float]:
    """Returns the metres in a degree of longitude and in a degree of latitude, at this latitude."""
    flattening_term = 1 - _ECCENTRICITY_SQUARED * math.sin(math.radians(latitude)) ** 2
    across = math.radians(_EQUATOR_RADIUS) / math.sqrt(flattening_term)
    east = across * math.cos(math.radians(latitude))
    return east, across * (1 - _ECCENTRICITY_SQUARED) / flattening_term


def _wrapped(longitude: Degrees) -> Degrees:
    return (longitude + 180) % 360 - 180


def moved_on_earth(latitude: float, longitude: float, offset: complex) -> tuple[float, float]:
    """Returns the latitude and longitude that lie `offset` away from the given ones."""
    east, north = _metres_per_degree(latitude)
    return latitude + offset.imag / north, _wrapped(longitude + offset.real / east)


def offsets_from(latitude: float, longitude: float, places: np.ndarray) -> np.ndarray:
    """Returns the offset from a latitude and longitude to each row of `places`.

    `places` has the shape (N, 2), with latitude first. This is the inverse of `moved_on_earth`.
    """
    east, north = _metres_per_degree(latitude)
    return _wrapped(places[:, 1] - longitude) * east + 1j * (places[:, 0] - latitude) * north


def has_z_down(frame: str) -> bool:
    """Returns whether a frame's name marks it as NED or FRD, with Z down, as REP 103 asks."""
    return bool(re.search(r"(^|[_/])(ned|frd)($|[_/])", frame, re.IGNORECASE))


def to_east_north(frame: str, vector: np.ndarray) -> complex:
    """Returns a world frame's vector as east + i north, if the frame points as REP 103 says."""
    x, y = vector[:2].tolist()
    return complex(y, x) if has_z_down(frame) else complex(x, y)
