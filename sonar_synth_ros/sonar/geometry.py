"""How a picture's pixels lie in the sonar's plane.

Pixel coordinates are continuous: pixel (0, 0) covers [0, 1) x [0, 1). The plane has the sonar at
its origin, x to starboard and y forward; its unit is the metre only where the range is known.
Angles are radians, positive to starboard.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from ..errors import SonarError

Points = tuple[np.ndarray, np.ndarray]
Bounds = tuple[float, float, float, float]
Position = tuple[float | None, float | None]

NEAR_EDGES = ("top", "bottom", "left", "right")
# By aperture in degrees: the near range that is assumed, as a share of the far one.
_USUAL_NEAR_SHARE = (35, 60), (0.27, 0.03)
_MAX_RANGE, _MIN_SPAN = 1e4, 0.01


def _sector_bounds(inner: float, outer: float, first: float, last: float) -> Bounds:
    bearings = np.linspace(first, last, 65)
    x, y = np.outer((inner, outer), np.sin(bearings)), np.outer((inner, outer), np.cos(bearings))
    return float(x.min()), float(y.min()), float(x.max()), float(y.max())


def _knots(centres: tuple[float, ...]) -> Points:
    """Pixel coordinates and table values, continued in a straight line far past both ends."""
    reach = 1e4
    before = centres[0] - reach * (centres[1] - centres[0])
    after = centres[-1] + reach * (centres[-1] - centres[-2])
    pixels = np.r_[-reach, np.arange(len(centres)), len(centres) - 1 + reach] + 0.5
    return pixels, np.r_[before, centres, after]


def _centres(first_edge: float, last_edge: float, count: int) -> tuple[float, ...]:
    return tuple(
        (first_edge + (np.arange(count) + 0.5) * (last_edge - first_edge) / count).tolist()
    )


@dataclass(frozen=True)
class _Grid:
    """A picture with range along one of its axes."""

    shape: tuple[int, int]
    near: str

    @property
    def range_runs_down(self) -> bool:
        return self.near in ("top", "bottom")

    @property
    def polar_shape(self) -> tuple[int, int]:
        return self.shape if self.range_runs_down else self.shape[::-1]

    def to_cells(self, px: np.ndarray, py: np.ndarray) -> Points:
        """Pixel coordinates as (cells from the near edge, cells across)."""
        along, across = (py, px) if self.range_runs_down else (px, py)
        return (along if self.near in ("top", "left") else self.polar_shape[0] - along), across

    def from_cells(self, along: np.ndarray, across: np.ndarray) -> Points:
        along = along if self.near in ("top", "left") else self.polar_shape[0] - along
        return (across, along) if self.range_runs_down else (along, across)


@dataclass(frozen=True)
class PolarGeometry(_Grid):
    """Range bins by beams. The tables hold cell centres and may be uneven."""

    ranges: tuple[float, ...]
    bearings: tuple[float, ...]
    knows_range: bool = True
    knows_bearing: bool = True

    @staticmethod
    @lru_cache(maxsize=32)
    def even(
        shape: tuple[int, int],
        *,
        fov: float | None = None,
        window: tuple[float, float] | None = None,
        near: str = "top",
        mirror: bool = False,
    ) -> PolarGeometry:
        """Evenly spaced cells, port first. What is missing is assumed, and never reported."""
        bins, beams = _Grid(shape, near).polar_shape
        # Sonars with few beams are narrow, lens-based ones, which start well off the transducer.
        aperture = fov or math.radians(30 if beams <= 128 else 90)
        usual_near = np.interp(math.degrees(aperture), *_USUAL_NEAR_SHARE)
        half = aperture / (-2 if mirror else 2)
        ranges = _centres(*(window or (float(usual_near), 1.0)), bins)
        return PolarGeometry(
            shape, near, ranges, _centres(-half, half, beams), window is not None, fov is not None
        )

    @staticmethod
    def from_tables(ranges: np.ndarray, bearings: np.ndarray) -> PolarGeometry:
        """From a sonar's own tables, which are checked. Row 0 is the first range."""
        return _from_tables(ranges.astype(float).tobytes(), bearings.astype(float).tobytes())

    def __hash__(self) -> int:
        """Every cache of tables asks for it at every ping, so it leaves out the tables' middles."""
        return hash((self.shape, self.near, self.ranges[-1], self.ranges[0], self.bearings[0]))

    def mirrored(self) -> PolarGeometry:
        return replace(self, bearings=tuple(-bearing for bearing in self.bearings))

    @cached_property
    def _range_knots(self) -> Points:
        return _knots(self.ranges)

    @cached_property
    def _bearing_knots(self) -> Points:
        return _knots(self.bearings)

    def _to_polar(self, px: np.ndarray, py: np.ndarray) -> Points:
        along, across = self.to_cells(px, py)
        return np.interp(along, *self._range_knots), np.interp(across, *self._bearing_knots)

    @cached_property
    def sector(self) -> Bounds:
        """The outer edges of the cells: nearest and farthest range, first and last bearing."""
        inner, outer = np.interp((0, len(self.ranges)), *self._range_knots)
        first, last = np.interp((0, len(self.bearings)), *self._bearing_knots)
        return max(float(inner), 0.0), float(outer), float(first), float(last)

    @property
    def bounds(self) -> Bounds:
        return _sector_bounds(*self.sector)

    @property
    def pixel_size(self) -> tuple[float, float]:
        """A typical pixel's width and height in the plane."""
        inner, outer, first, last = self.sector
        along = (outer - inner) / len(self.ranges)
        across = (inner + 0.6 * (outer - inner)) * abs(last - first) / len(self.bearings)
        return (across, along) if self.range_runs_down else (along, across)

    def to_plane(self, px: np.ndarray, py: np.ndarray) -> Points:
        distance, bearing = self._to_polar(px, py)
        return distance * np.sin(bearing), distance * np.cos(bearing)

    def from_plane(self, x: np.ndarray, y: np.ndarray) -> Points:
        pixels, values = self._range_knots
        along = np.interp(np.sqrt(x * x + y * y), values, pixels)
        pixels, values = self._bearing_knots
        order = 1 if values[-1] > values[0] else -1
        across = np.interp(np.arctan2(x, y), values[::order], pixels[::order])
        return self.from_cells(along, across)

    def covers(self, px: np.ndarray, py: np.ndarray) -> np.ndarray:
        return _inside(self.shape, px, py)

    def locate(self, px: float, py: float) -> Position:
        """Range in metres and bearing of a pixel; None for what is not known."""
        distance, bearing = self._to_polar(np.asarray(px), np.asarray(py))
        return (
            float(distance) if self.knows_range else None,
            float(bearing) if self.knows_bearing else None,
        )


@lru_cache(maxsize=8)
def _from_tables(range_bytes: bytes, bearing_bytes: bytes) -> PolarGeometry:
    """Cached, since a stream repeats its tables."""
    ranges, bearings = np.frombuffer(range_bytes), np.frombuffer(bearing_bytes)
    for name, table, low, high in (
        ("ranges", ranges, 0, _MAX_RANGE),
        ("beam angles", bearings, -math.pi, math.pi),
    ):
        if not ((table >= low) & (table <= high)).all():
            raise SonarError(f"the {name} do not all lie between {low:g} and {high:g}")
        steps = np.diff(table)
        if not ((steps > 1e-9).all() or (steps < -1e-9).all()):
            raise SonarError(f"the {name} neither rise nor fall throughout")
    if np.ptp(bearings) < _MIN_SPAN or np.ptp(ranges) < _MIN_SPAN * max(ranges.max(), 1):
        raise SonarError("the ranges or the beam angles span next to nothing")
    near = "top" if ranges[1] > ranges[0] else "bottom"
    shape = len(ranges), len(bearings)
    return PolarGeometry(shape, near, tuple(sorted(ranges.tolist())), tuple(bearings.tolist()))


@dataclass(frozen=True)
class PlainGeometry(_Grid):
    """An already metric picture, such as a side-scan tile."""

    window: tuple[float, float] | None = None

    @property
    def bounds(self) -> Bounds:
        return 0.0, 0.0, float(self.polar_shape[1]), float(self.polar_shape[0])

    @property
    def pixel_size(self) -> tuple[float, float]:
        return 1.0, 1.0

    def to_plane(self, px: np.ndarray, py: np.ndarray) -> Points:
        return self.to_cells(px, py)[::-1]

    def from_plane(self, x: np.ndarray, y: np.ndarray) -> Points:
        return self.from_cells(y, x)

    def covers(self, px: np.ndarray, py: np.ndarray) -> np.ndarray:
        return _inside(self.shape, px, py)

    def locate(self, px: float, py: float) -> Position:
        if self.window is None:
            return None, None
        along, _ = self.to_cells(np.asarray(px), np.asarray(py))
        return float(np.interp(along, (0, self.polar_shape[0]), self.window)), None

    def mirrored(self) -> PlainGeometry:
        """It has no bearings."""
        return self


class UnknownLayout(PlainGeometry):
    """A picture that is neither clearly polar nor shows a fan. It has boxes, and no positions."""


# The forward direction in pixels, by the edge that holds the apex.
FORWARD = {"bottom": (0, -1), "top": (0, 1), "left": (1, 0), "right": (-1, 0)}


@dataclass(frozen=True)
class FanGeometry:
    """A drawn sector, seen from above unless mirrored. The plane's unit is the pixel."""

    shape: tuple[int, int]
    near: str
    apex: tuple[float, float]
    inner: float
    outer: float
    half_angle: float
    window: tuple[float, float] | None = None
    fov: float | None = None
    """The sonar's aperture, where it differs from the drawn one."""
    mirror: bool = False

    @property
    def sector(self) -> Bounds:
        return self.inner, self.outer, -self.half_angle, self.half_angle

    @property
    def bounds(self) -> Bounds:
        return _sector_bounds(*self.sector)

    @property
    def pixel_size(self) -> tuple[float, float]:
        return 1.0, 1.0

    def mirrored(self) -> FanGeometry:
        return replace(self, mirror=not self.mirror)

    @property
    def _axes(self) -> tuple[int, int, int, int]:
        fx, fy = FORWARD[self.near]
        return (fy, -fx, fx, fy) if self.mirror else (-fy, fx, fx, fy)

    def to_plane(self, px: np.ndarray, py: np.ndarray) -> Points:
        sx, sy, fx, fy = self._axes
        dx, dy = px - self.apex[0], py - self.apex[1]
        return dx * sx + dy * sy, dx * fx + dy * fy

    def from_plane(self, x: np.ndarray, y: np.ndarray) -> Points:
        sx, sy, fx, fy = self._axes
        return self.apex[0] + x * sx + y * fx, self.apex[1] + x * sy + y * fy

    def covers(self, px: np.ndarray, py: np.ndarray) -> np.ndarray:
        x, y = self.to_plane(px, py)
        distance = np.sqrt(x * x + y * y)
        in_sector = y >= distance * math.cos(self.half_angle)
        in_window = (distance >= self.inner) & (distance <= self.outer)
        return in_sector & in_window & _inside(self.shape, px, py)

    def locate(self, px: float, py: float) -> Position:
        x, y = self.to_plane(np.asarray(px), np.asarray(py))
        bearing = math.atan2(x, y) * (self.fov / (2 * self.half_angle) if self.fov else 1)
        if self.window is None:
            return None, bearing
        # Some viewers put the nearest range at the apex. A dark near field only looks like a hole.
        inner = min(self.inner, self.outer * self.window[0] / self.window[1])
        return float(np.interp(math.hypot(x, y), (inner, self.outer), self.window)), bearing


Geometry = PolarGeometry | FanGeometry | PlainGeometry


def unknown_positions(geometry: Geometry, *, as_flags: bool = True) -> str | None:
    """Returns a warning that names the flags or parameters that positions need, if any is missing.

    A plain picture gets none, since it has no bearings to give.
    """
    if isinstance(geometry, UnknownLayout):
        advice = (
            "the picture shows no clear fan, and is not clearly polar: give --layout polar or "
            "plain, or a fan's --apex and --radius"
        )
        advice = advice if as_flags else advice.replace("--", "")
    elif isinstance(geometry, PlainGeometry) or None not in (position := geometry.locate(0, 0)):
        return None
    else:
        names = ("--range", "--fov") if as_flags else ("range_min, range_max", "fov")
        missing = [name for name, value in zip(names, position, strict=True) if value is None][::-1]
        advice = f"give {' and '.join(missing)}" if as_flags else f"set {', '.join(missing)}"
    return f"positions are unknown{'' if as_flags else ' (NaN)'}: {advice}"


def _inside(shape: tuple[int, int], px: np.ndarray, py: np.ndarray) -> np.ndarray:
    return (px >= 0) & (px < shape[1]) & (py >= 0) & (py < shape[0])


def pixel_centres(shape: tuple[int, int]) -> Points:
    """x as one row and y as one column, ready to broadcast."""
    rows, columns = (np.arange(count, dtype=np.float32) + 0.5 for count in shape)
    return columns[None, :], rows[:, None]
