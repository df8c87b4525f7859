"""Maps a picture's pixels to and from the sonar's plane, for each layout.

Pixel coordinates (`px`, `py`) are continuous: pixel (0, 0) covers [0, 1) x [0, 1). The plane has
the sonar at its origin, x to starboard and y forward. Its unit is the metre only for a polar
picture whose range is known. Angles are in radians, positive to starboard.

In every geometry, `shape` is the picture's height and width, and `near` is the edge closest to the
sonar. A `window` is the nearest and farthest range in metres.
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
# Two apertures in degrees, and the near range that is assumed at each, as a share of the far one.
_USUAL_NEAR_SHARE = (35, 60), (0.27, 0.03)
# Sonars with at most this many beams are narrow, lens-based ones, whose range starts well out.
_MAX_LENS_BEAMS = 128
# The apertures in degrees that are assumed for a lens-based sonar and for any other.
_LENS_APERTURE, _USUAL_APERTURE = 30, 90
# A sonar's tables may reach this many metres. They must span this many radians of bearing, and
# this share of the farthest range.
_MAX_RANGE, _MIN_SPAN = 1e4, 0.01


def _sector_bounds(inner: float, outer: float, first: float, last: float) -> Bounds:
    """Returns the bounding box (x0, y0, x1, y1) of a sector between two radii and two bearings."""
    bearings = np.linspace(first, last, 65)
    x, y = np.outer((inner, outer), np.sin(bearings)), np.outer((inner, outer), np.cos(bearings))
    return float(x.min()), float(y.min()), float(x.max()), float(y.max())


def _knots(centres: tuple[float, ...]) -> Points:
    """Returns the pixel coordinates and values that `np.interp` needs for a table of cell centres.

    The table is extrapolated in a straight line far past both ends.
    """
    reach = 1e4
    before = centres[0] - reach * (centres[1] - centres[0])
    after = centres[-1] + reach * (centres[-1] - centres[-2])
    pixels = np.r_[-reach, np.arange(len(centres)), len(centres) - 1 + reach] + 0.5
    return pixels, np.r_[before, centres, after]


def _centres(first_edge: float, last_edge: float, count: int) -> tuple[float, ...]:
    """Returns the centres of `count` equal cells between two edges."""
    centres = first_edge + (np.arange(count) + 0.5) * (last_edge - first_edge) / count
    return tuple(centres.tolist())


@dataclass(frozen=True)
class _Grid:
    """A picture with range along one of its axes."""

    shape: tuple[int, int]
    near: str

    @property
    def range_runs_down(self) -> bool:
        """Whether range runs along the picture's vertical axis, in either direction."""
        return self.near in ("top", "bottom")

    @property
    def polar_shape(self) -> tuple[int, int]:
        """The picture's size as (cells along range, cells across)."""
        return self.shape if self.range_runs_down else self.shape[::-1]

    def to_cells(self, px: np.ndarray, py: np.ndarray) -> Points:
        """Converts pixel coordinates to (cells from the near edge, cells across)."""
        along, across = (py, px) if self.range_runs_down else (px, py)
        return (along if self.near in ("top", "left") else self.polar_shape[0] - along), across

    def from_cells(self, along: np.ndarray, across: np.ndarray) -> Points:
        """Converts (cells from the near edge, cells across) to pixel coordinates."""
        along = along if self.near in ("top", "left") else self.polar_shape[0] - along
        return (across, along) if self.range_runs_down else (along, across)

    def covers(self, px: np.ndarray, py: np.ndarray) -> np.ndarray:
        """Returns whether each point, in pixel coordinates, lies in the ping."""
        return in_picture(self.shape, px, py)


@dataclass(frozen=True)
class PolarGeometry(_Grid):
    """The geometry of a picture of range bins by beams.

    `ranges` and `bearings` hold the cells' centres, which may be unevenly spaced. Where
    `knows_range` or `knows_bearing` is false, that table is assumed, and its values are never
    reported.
    """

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
        """Returns a geometry with evenly spaced cells, port first unless `mirror` is set.

        `fov` is the horizontal aperture in radians. If it or `window` is missing, a usual value is
        assumed, and the bearings or ranges that follow from it are never reported.
        """
        bins, beams = _Grid(shape, near).polar_shape
        usual_aperture = _LENS_APERTURE if beams <= _MAX_LENS_BEAMS else _USUAL_APERTURE
        aperture = fov or math.radians(usual_aperture)
        usual_near = np.interp(math.degrees(aperture), *_USUAL_NEAR_SHARE)
        half = aperture / (-2 if mirror else 2)
        ranges = _centres(*(window or (float(usual_near), 1.0)), bins)
        bearings = _centres(-half, half, beams)
        return PolarGeometry(shape, near, ranges, bearings, window is not None, fov is not None)

    @staticmethod
    def from_tables(ranges: np.ndarray, bearings: np.ndarray) -> PolarGeometry:
        """Returns the geometry of a sonar's own tables, in metres and radians.

        Row 0 of the picture is at the first range. Raises `SonarError` if a table is out of bounds,
        is not monotonic, or spans next to nothing.
        """
        return _from_tables(ranges.astype(float).tobytes(), bearings.astype(float).tobytes())

    def __hash__(self) -> int:
        """Hashes only the ends of the tables, since every cache calls this at every ping."""
        return hash((self.shape, self.near, self.ranges[-1], self.ranges[0], self.bearings[0]))

    def mirrored(self) -> PolarGeometry:
        """Returns the geometry with port and starboard swapped."""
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
        """The ping's bounding box in the plane, as (x0, y0, x1, y1)."""
        return _sector_bounds(*self.sector)

    @property
    def pixel_size(self) -> tuple[float, float]:
        """A typical pixel's width and height in the plane."""
        inner, outer, first, last = self.sector
        along = (outer - inner) / len(self.ranges)
        across = (inner + 0.6 * (outer - inner)) * abs(last - first) / len(self.bearings)
        return (across, along) if self.range_runs_down else (along, across)

    def to_plane(self, px: np.ndarray, py: np.ndarray) -> Points:
        """Converts pixel coordinates to x and y in the plane."""
        distance, bearing = self._to_polar(px, py)
        return distance * np.sin(bearing), distance * np.cos(bearing)

    def from_plane(self, x: np.ndarray, y: np.ndarray) -> Points:
        """Converts x and y in the plane to pixel coordinates."""
        pixels, values = self._range_knots
        along = np.interp(np.sqrt(x * x + y * y), values, pixels)
        pixels, values = self._bearing_knots
        order = 1 if values[-1] > values[0] else -1
        across = np.interp(np.arctan2(x, y), values[::order], pixels[::order])
        return self.from_cells(along, across)

    def locate(self, px: float, py: float) -> Position:
        """Returns a pixel's range in metres and bearing in radians, each None if not known."""
        distance, bearing = self._to_polar(np.asarray(px), np.asarray(py))
        metres = float(distance) if self.knows_range else None
        return metres, float(bearing) if self.knows_bearing else None


@lru_cache(maxsize=8)
def _from_tables(range_bytes: bytes, bearing_bytes: bytes) -> PolarGeometry:
    """Checks the tables and builds their geometry. It is cached, as a stream repeats its tables."""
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
    """The geometry of an already metric picture, such as a side-scan tile.

    The plane's unit is the pixel, and its origin is a corner on the near edge.
    """

    window: tuple[float, float] | None = None

    @property
    def bounds(self) -> Bounds:
        """The picture's bounding box in the plane, as (x0, y0, x1, y1)."""
        return 0.0, 0.0, float(self.polar_shape[1]), float(self.polar_shape[0])

    @property
    def pixel_size(self) -> tuple[float, float]:
        """A pixel's width and height in the plane."""
        return 1.0, 1.0

    def to_plane(self, px: np.ndarray, py: np.ndarray) -> Points:
        """Converts pixel coordinates to x and y in the plane."""
        return self.to_cells(px, py)[::-1]

    def from_plane(self, x: np.ndarray, y: np.ndarray) -> Points:
        """Converts x and y in the plane to pixel coordinates."""
        return self.from_cells(y, x)

    def locate(self, px: float, py: float) -> Position:
        """Returns a pixel's range in metres, if the window is known, and None for its bearing."""
        if self.window is None:
            return None, None
        along, _ = self.to_cells(np.asarray(px), np.asarray(py))
        return float(np.interp(along, (0, self.polar_shape[0]), self.window)), None

    def mirrored(self) -> PlainGeometry:
        """Returns the geometry unchanged, since it has no bearings to swap."""
        return self


class UnknownLayout(PlainGeometry):
    """The geometry of a picture that is neither clearly polar nor shows a fan.

    Detections in such a picture have boxes, but no positions.
    """


# The forward direction as (x, y) in pixels, for each edge that may hold the apex.
FORWARD = {"bottom": (0, -1), "top": (0, 1), "left": (1, 0), "right": (-1, 0)}


@dataclass(frozen=True)
class FanGeometry:
    """The geometry of a drawn sector, which is seen from above unless `mirror` is set.

    The plane's unit is the pixel. `apex` is in pixel coordinates, `inner` and `outer` are radii in
    pixels, and `half_angle` is half the drawn aperture in radians.
    """

    shape: tuple[int, int]
    near: str
    apex: tuple[float, float]
    inner: float
    outer: float
    half_angle: float
    window: tuple[float, float] | None = None
    fov: float | None = None
    """The sonar's aperture in radians, where it differs from the drawn one."""
    mirror: bool = False

    @property
    def sector(self) -> Bounds:
        """The fan's edges: inner and outer radius, first and last bearing."""
        return self.inner, self.outer, -self.half_angle, self.half_angle

    @property
    def bounds(self) -> Bounds:
        """The fan's bounding box in the plane, as (x0, y0, x1, y1)."""
        return _sector_bounds(*self.sector)

    @property
    def pixel_size(self) -> tuple[float, float]:
        """A pixel's width and height in the plane."""
        return 1.0, 1.0

    def mirrored(self) -> FanGeometry:
        """Returns the geometry with port and starboard swapped."""
        return replace(self, mirror=not self.mirror)

    @property
    def _axes(self) -> tuple[int, int, int, int]:
        """The starboard and forward directions in pixels, as x and y of each."""
        fx, fy = FORWARD[self.near]
        return (fy, -fx, fx, fy) if self.mirror else (-fy, fx, fx, fy)

    def to_plane(self, px: np.ndarray, py: np.ndarray) -> Points:
        """Converts pixel coordinates to x and y in the plane."""
        sx, sy, fx, fy = self._axes
        dx, dy = px - self.apex[0], py - self.apex[1]
        return dx * sx + dy * sy, dx * fx + dy * fy

    def from_plane(self, x: np.ndarray, y: np.ndarray) -> Points:
        """Converts x and y in the plane to pixel coordinates."""
        sx, sy, fx, fy = self._axes
        return self.apex[0] + x * sx + y * fx, self.apex[1] + x * sy + y * fy

    def covers(self, px: np.ndarray, py: np.ndarray) -> np.ndarray:
        """Returns whether each point, in pixel coordinates, lies in both fan and picture."""
        x, y = self.to_plane(px, py)
        distance = np.sqrt(x * x + y * y)
        in_sector = y >= distance * math.cos(self.half_angle)
        in_window = (distance >= self.inner) & (distance <= self.outer)
        return in_sector & in_window & in_picture(self.shape, px, py)

    def mask(self, step: int = 1) -> np.ndarray:
        """Returns a boolean mask of the fan, for every `step`th row and column of the picture."""
        return self.covers(*pixel_centres(self.shape, step))

    def locate(self, px: float, py: float) -> Position:
        """Returns a pixel's range in metres, or None if not known, and its bearing in radians."""
        x, y = self.to_plane(np.asarray(px), np.asarray(py))
        bearing = math.atan2(x, y) * (self.fov / (2 * self.half_angle) if self.fov else 1)
        if self.window is None:
            return None, bearing
        # Some viewers put the nearest range at the apex. A dark near field only looks like a hole.
        inner = min(self.inner, self.outer * self.window[0] / self.window[1])
        return float(np.interp(math.hypot(x, y), (inner, self.outer), self.window)), bearing


Geometry = PolarGeometry | FanGeometry | PlainGeometry


def unknown_positions(geometry: Geometry, *, as_flags: bool = True) -> str | None:
    """Returns a warning that names the options that positions need, or None if none is missing.

    The options are written as flags, or as node parameters if `as_flags` is false. A plain picture
    gets no warning, since it has no bearings to give.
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


def in_picture(shape: tuple[int, ...], px: np.ndarray, py: np.ndarray) -> np.ndarray:
    """Returns whether each point, in pixel coordinates, lies in a picture of this shape."""
    return (px >= 0) & (px < shape[1]) & (py >= 0) & (py < shape[0])


def pixel_centres(shape: tuple[int, int], step: int = 1) -> Points:
    """Returns the centre of every `step`th pixel: x as a row and y as a column, to broadcast."""
    rows, columns = (np.arange(0, count, step, dtype=np.float32) + 0.5 for count in shape)
    return columns[None, :], rows[:, None]
