"""Lays out the report's map: the contacts from above, with the sonar's path or else its fan."""

import cmath
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..navigation.earth import has_z_down
from ..navigation.georeference import Georeference
from ..navigation.place import Place
from ..sonar import Detection, Ping
from ..track import Track
from ..track.measurements import fan_outline, is_metric

# The map's width, its least and greatest height, its margin and its longest scale bar, in pixels.
_WIDTH, _HEIGHTS, _MARGIN = 960, (200, 560), 44
_LONGEST_SCALE_BAR = 160
# The map shows at least this many metres across and upward.
_MIN_SPAN = 5, 2
# When the path has more points than this, every other one is dropped.
_MAX_PATH_POINTS = 2000


class ReportMap:
    """Collects the sonar's path and its longest-range ping, and lays out the map from them.

    Points on the map are complex numbers, with the real part to the right and the imaginary upward.
    """

    def __init__(self) -> None:
        self._place: Place | None = None
        self._path: list[np.ndarray] = []
        self._count, self._stride = 0, 1
        self._longest: Ping | None = None

    def add(self, ping: Ping, place: Place | None) -> None:
        """Takes a ping and its pose, if known.

        A ping whose geometry is not in metres is ignored.
        """
        if not is_metric(ping):
            return
        if self._longest is None or _max_range(ping) > _max_range(self._longest):
            self._longest = ping
        if place is None:
            return
        if self._place and (self._place.world, self._place.earth) != (place.world, place.earth):
            self._path.clear()
        self._place, self._count = place, self._count + 1
        if (self._count - 1) % self._stride == 0:
            self._path.append(place.pose.translation)
        if len(self._path) > _MAX_PATH_POINTS:
            self._path, self._stride = self._path[::2], 2 * self._stride

    def layout(self, contacts: Sequence[tuple[Track, Detection]]) -> dict[str, Any] | None:
        """Returns what the report's template draws, or None if positions are unknown.

        Each contact is a track with its best detection. The result's entry `pins` has the pixel of
        each contact that is on the map, by its index in `contacts`.
        """
        if place := self._place:
            georeference = place.earth or Georeference(place.world)
            line = list(map(georeference.east_north, [*self._path, place.pose.translation]))
            points = {
                index: georeference.east_north(track.position)
                for index, (track, _) in enumerate(contacts)
                if _shares_frame(track, place)
            }
            top = "north" if place.earth else "X" if has_z_down(place.world) else "Y"
            return _in_pixels(line, points) | {"world": place.world, "top": top}
        if ping := self._longest:
            outline = fan_outline(ping)
            line = (outline @ ping.axes.starboard + 1j * outline @ ping.axes.forward).tolist()
            points = {
                index: _in_fan(best)
                for index, (track, best) in enumerate(contacts)
                if track.reference.is_metric
            }
            return _in_pixels(line, points)
        return None


def _shares_frame(track: Track, place: Place) -> bool:
    """Returns whether the track is in this world frame, with no restart of odometry since."""
    seen = track.last.place
    is_same_world = track.reference[:2] == (place.world, True)
    return is_same_world and seen is not None and seen.earth is place.earth


def _max_range(ping: Ping) -> float:
    return max(ping.geometry.locate(0, y)[0] or 0 for y in (0, ping.image.shape[0]))


def _in_fan(detection: Detection) -> complex:
    """Returns a detection's position in metres, with the sonar at 0 and looking upward."""
    return 1j * cmath.rect(detection.range_m or 0, -math.radians(detection.bearing_deg or 0))


def _in_pixels(line: list[complex], points: dict[int, complex]) -> dict[str, Any]:
    """Fits a line and points in metres to the map, and returns them with its size and scale bar."""
    everything = np.array([*line, *points.values()])
    low = complex(everything.real.min(), everything.imag.min())
    span = complex(np.ptp(everything.real), np.ptp(everything.imag))
    room = _WIDTH - 2 * _MARGIN, _HEIGHTS[1] - 2 * _MARGIN
    scale = min(room[0] / max(span.real, _MIN_SPAN[0]), room[1] / max(span.imag, _MIN_SPAN[1]))
    height = max(round(span.imag * scale) + 2 * _MARGIN, _HEIGHTS[0])

    def drawn(point: complex) -> tuple[float, float]:
        offset = (point - low - span / 2) * scale
        return round(_WIDTH / 2 + offset.real, 1), round(height / 2 - offset.imag, 1)

    decade = 10 ** math.floor(math.log10(_LONGEST_SCALE_BAR / scale))
    metres = max(n * decade for n in (1, 2, 5) if n * decade * scale <= _LONGEST_SCALE_BAR)
    return {
        "size": (_WIDTH, height),
        "line": list(map(drawn, line)),
        "pins": {index: drawn(point) for index, point in points.items()},
        "scale_bar": (metres, metres * scale),
    }
