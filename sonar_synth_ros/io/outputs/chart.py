"""The report's map: contacts and the vehicle's path from above, or else the sonar's fan."""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterator
from html import escape
from typing import NamedTuple

import numpy as np

from ...sonar import Detection, Ping
from ...track import Georeference, Place, Track
from ...track.contacts import fan_outline, is_metric
from ...track.earth import has_z_down

_WIDTH, _HEIGHTS, _MARGIN = 960, (200, 560), 44
_PATH_POINTS = 2000


class Pin(NamedTuple):
    link: str
    words: str
    colour: str
    track: Track
    best: Detection


class Chart:
    """Its points are complex: real to the right, imaginary upward."""

    def __init__(self) -> None:
        self._place: Place | None = None
        self._path: list[np.ndarray] = []
        self._count, self._stride = 0, 1
        self._widest: Ping | None = None
        self.pins: list[Pin] = []

    def add(self, ping: Ping, place: Place | None) -> None:
        if not is_metric(ping):
            return
        if self._widest is None or _reach(ping) > _reach(self._widest):
            self._widest = ping
        if place is None:
            return
        if self._place and (self._place.world, self._place.earth) != (place.world, place.earth):
            self._path.clear()
        self._place, self._count = place, self._count + 1
        if (self._count - 1) % self._stride == 0:
            self._path.append(place.pose.shift)
        if len(self._path) > _PATH_POINTS:
            self._path, self._stride = self._path[::2], 2 * self._stride

    def html(self) -> str:
        if place := self._place:
            compass = place.earth or Georeference(place.world)
            line = list(map(compass.east_north, [*self._path, place.pose.shift]))
            pins = [pin for pin in self.pins if _shares_frame(pin.track, place)]
            points = [compass.east_north(pin.track.position) for pin in pins]
            top = "north" if place.earth else "X" if has_z_down(place.world) else "Y"
            about = f"From above, in {place.world}, with {top} up. The line is the sonar's path."
        elif self._widest:
            ping = self._widest
            outline = fan_outline(ping)
            line = (outline @ ping.axes.starboard + 1j * outline @ ping.axes.forward).tolist()
            pins = [pin for pin in self.pins if pin.track.space.is_metric]
            points = [_in_fan(pin.best) for pin in pins]
            about = "There is no pose, so each contact is where in the fan it showed best."
        else:
            return '<p class="quiet">There is no map, since positions are unknown.</p>'
        return f'{"".join(_svg(line, pins, points))}<p class="quiet">{escape(about)}</p>'


def _shares_frame(track: Track, place: Place) -> bool:
    """Whether the track is in this place's world frame, with no restart of odometry since."""
    seen = track.last.place
    return track.space[:2] == (place.world, True) and seen is not None and seen.earth is place.earth


def _reach(ping: Ping) -> float:
    return max(ping.geometry.locate(0, y)[0] or 0 for y in (0, ping.image.shape[0]))


def _in_fan(detection: Detection) -> complex:
    return 1j * cmath.rect(detection.range_m or 0, -math.radians(detection.bearing_deg or 0))


def _svg(line: list[complex], pins: list[Pin], points: list[complex]) -> Iterator[str]:
    everything = np.array([*line, *points])
    low = complex(everything.real.min(), everything.imag.min())
    span = complex(np.ptp(everything.real), np.ptp(everything.imag))
    room = _WIDTH - 2 * _MARGIN, _HEIGHTS[1] - 2 * _MARGIN
    scale = min(room[0] / max(span.real, 5), room[1] / max(span.imag, 2))
    height = max(round(span.imag * scale) + 2 * _MARGIN, _HEIGHTS[0])

    def drawn(point: complex) -> tuple[float, float]:
        offset = (point - low - span / 2) * scale
        return round(_WIDTH / 2 + offset.real, 1), round(height / 2 - offset.imag, 1)

    corners = " ".join("{},{}".format(*drawn(point)) for point in line)
    yield f'<svg class="map" viewBox="0 0 {_WIDTH} {height}" aria-label="Map of the contacts">'
    yield f'<polyline points="{corners}"/>'
    if line[0] != line[-1]:
        yield '<text x="{}" y="{}" dy="18" text-anchor="middle">start</text>'.format(
            *drawn(line[0])
        )
    for pin, (x, y) in zip(pins, map(drawn, points), strict=True):
        yield (
            f'<a href="{pin.link}" class="{"" if pin.track.id else "unconfirmed"}">'
            f'<title>{escape(pin.words)}</title><circle cx="{x}" cy="{y}" fill="{pin.colour}" '
            f'r="{6 if pin.track.id else 3}"/><text x="{x}" y="{y}" dx="8" dy="-6">'
            f"{pin.track.id or ''}</text></a>\n"
        )
    decade = 10 ** math.floor(math.log10(160 / scale))
    metres = max(step * decade for step in (1, 2, 5) if step * decade * scale <= 160)
    yield f'<path d="M12 {height - 16}v6h{metres * scale:.1f}v-6"/>'
    yield f'<text x="18" y="{height - 16}">{metres:g} m</text></svg>'
