"""Draws how a ping is interpreted: as it arrived and from above, with its edges labelled."""

import cv2
import numpy as np

from ..sonar import Canvas, Ping, PlainGeometry, UnknownLayout
from ..sonar.palette import Colour, in_amber
from .sheets import WHITE, stacked, titled, write_label

_SIDE, _MARGIN = 520, 60
_RED, _GREEN = (90, 90, 255), (90, 255, 90)
Marks = list[tuple[str, Colour, np.ndarray]]
"""Edges to draw, each a label, a colour and a line of (2, count) pixel coordinates."""


def _edges(ping: Ping) -> Marks:
    geometry, steps = ping.geometry, np.linspace(0, 1, 33)
    if isinstance(geometry, UnknownLayout):
        return []
    if isinstance(geometry, PlainGeometry):
        edge = geometry.from_plane(steps * geometry.bounds[2], 0 * steps)
        return [("near", WHITE, np.array(edge))]
    inner, outer, *sides = geometry.sector
    along, across = inner + steps * (outer - inner), min(sides) + steps * np.ptp(sides)

    def line(distances: np.ndarray | float, bearings: np.ndarray | float) -> np.ndarray:
        distances = np.maximum(distances, 1e-3 * outer)  # The apex itself has no bearing.
        x, y = distances * np.sin(bearings), distances * np.cos(bearings)
        return np.array(geometry.from_plane(x, y))

    return [
        ("near", WHITE, line(inner, across)),
        ("far", WHITE, line(outer, across)),
        ("port", _RED, line(along, min(sides))),
        ("starboard", _GREEN, line(along, max(sides))),
    ]


def _panel(title: str, grey: np.ndarray, marks: Marks) -> np.ndarray:
    """Returns the titled picture, resized for display, with the marks drawn on it."""
    size = np.clip(np.array(grey.shape[::-1]) * _SIDE // max(grey.shape), _SIDE // 3, _SIDE)
    picture = in_amber(cv2.resize(grey, size.tolist(), interpolation=cv2.INTER_AREA))
    picture = np.pad(picture, ((_MARGIN, _MARGIN), (_MARGIN, _MARGIN), (0, 0)))
    for label, colour, line in marks:
        points = (line.T * size / grey.shape[::-1] + _MARGIN).round().astype(np.int32)
        cv2.polylines(picture, [points], False, colour, 2, cv2.LINE_AA)
        x, y = points[len(points) // 2].tolist()
        write_label(picture, label, x - 4 * len(label), y + 5, colour)
    return titled(title, picture)


def draw_orientation(ping: Ping) -> np.ndarray:
    """Returns a BGR picture of a ping as it arrived and, if its layout is known, from above.

    The port edge is red and the starboard edge green, as a ship's lights are.
    """
    marks = _edges(ping)
    if not marks:
        return _panel("As it arrived. Its layout is unknown", ping.scaled, marks)
    canvas = Canvas(ping.geometry, (_SIDE, _SIDE))
    moved = [(label, colour, np.array(canvas.from_input(*line))) for label, colour, line in marks]
    above = _panel("As it is read, from above", canvas.draw(ping.scaled), moved)
    return stacked([_panel("As it arrived", ping.scaled, marks), above], axis=1)
