"""Finds a fan that lies among a viewer's panels, or is cropped or dim.

A fan's sides are two straight edges that mirror each other. Each such pair is tried as a fan, and
must have a blank surround beside it and a round edge at its far end.
"""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from ..geometry import FORWARD, FanGeometry, in_picture
from .outline import RINGING, block_shares

# The picture is reduced until its longer side has at most this many pixels.
_WORK_SIZE = 400
# A grey level may be a surround if it covers this share of the picture. This many are tried.
_MIN_FLAT_SHARE, _MAX_SURROUNDS = 0.04, 3
# This many straight edges are tried. Two mirror each other if their angles agree this closely.
_MAX_LINES, _MAX_SKEW = 8, math.radians(2.5)
# An edge slants if the sine of its angle to either axis is at least this. Panels' edges do not.
_MIN_SLANT = 0.09
# The least and greatest half angle of a fan.
_HALF_ANGLES = math.radians(7), math.radians(84)
# The number of bearings along which a fan is probed.
_BEARINGS = 96
# An edge is probed this many reduced pixels to either side.
_PROBE = 2.5
# The share of an edge's length that must show, and the share with foreground outside it at most.
_MIN_SUPPORT, _MAX_OUTSIDE = 0.25, 0.2
# A fan's least radius and area, as shares of the picture's longer side and of its area.
_MIN_RADIUS, _MIN_AREA = 0.22, 0.04
# At most this share of the band beyond a fan's arc may be foreground.
_MAX_BEYOND = 0.06
# A fan with one visible side must show this share of its arc, and have this half angle.
_ONE_SIDED_ARC, _ONE_SIDED_HALF_ANGLE = 0.8, math.radians(35)
# A fan is taken only if this much of its two sides and its arc show, each counting up to 1.
_MIN_OUTLINE = 1.5
# The states of a reduced pixel. A hidden one is outside the picture or under a panel.
_SURROUND, _FOREGROUND, _HIDDEN = 0, 1, 2


class Line(NamedTuple):
    """A straight line, whose point and direction are complex numbers x + iy."""

    point: complex
    direction: complex


def flat_pixels(image: np.ndarray, step: int) -> tuple[np.ndarray, np.ndarray]:
    """Returns every `step`th pixel of an 8-bit picture, and which of those lie in a flat area."""
    sample = np.ascontiguousarray(image[step // 2 :: step, step // 2 :: step])
    return sample, cv2.morphologyEx(sample, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)) <= 1


def flat_levels(sample: np.ndarray, is_flat: np.ndarray) -> list[int]:
    """Returns the grey levels of the large flat areas that `flat_pixels` found, largest first."""
    counts, levels = np.bincount(sample[is_flat], minlength=256), list[int]()
    while len(levels) < _MAX_SURROUNDS and counts.max() > _MIN_FLAT_SHARE * sample.size:
        levels.append(level := int(counts.argmax()))
        counts[max(level - RINGING, 0) : level + RINGING + 1] = 0
    return levels


def _lines(foreground: np.ndarray) -> list[Line]:
    """Returns the longest slanting edges between the foreground and the surround."""
    edge = cv2.morphologyEx(foreground, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    found = cv2.HoughLines(edge, 1, math.radians(0.5), max(foreground.shape) // 14)
    rows, columns = np.nonzero(edge)
    points, lines = columns + 1j * rows, list[Line]()
    for distance, angle in [] if found is None else found.reshape(-1, 2)[:400].tolist():
        normal = complex(math.cos(angle), math.sin(angle))
        is_near = abs((points * normal.conjugate()).real - distance) < 1.5
        slant = min(abs(normal.real), abs(normal.imag))
        if slant < _MIN_SLANT or is_near.sum() < max(edge.shape) / 14:
            continue
        near = np.c_[points.real, points.imag][is_near].astype(np.float32)
        dx, dy, x, y = cv2.fitLine(near, cv2.DIST_HUBER, 0, 0.01, 0.01).ravel().tolist()
        lines.append(Line(complex(x, y), complex(dx, dy)))
        points = points[abs(((points - complex(x, y)) * complex(dx, -dy)).imag) > 2.5]
        if len(lines) == _MAX_LINES:
            break
    return lines


def _wedges(lines: list[Line], shape: tuple[int, ...]) -> Iterator[tuple[complex, float]]:
    """Yields candidate apexes as x + iy, each with the angle of its sides from the vertical.

    Where one side is too dim to show, the fan is likely to be centred in the picture, so the
    longest lines are also paired with their own mirror images.
    """
    height, width = shape
    mirrored = (
        (line, Line(point, line.direction.conjugate()))
        for line in lines[:3]
        for point in (width - line.point.conjugate(), line.point.conjugate() + 1j * height)
    )
    for one, other in itertools.chain(itertools.combinations(lines, 2), mirrored):
        directions = one.direction, other.direction
        slopes = [math.atan(each.real / (each.imag or 1e-9)) for each in directions]
        if abs(sum(slopes)) < _MAX_SKEW < abs(slopes[0]):
            turned = other.direction.conjugate()
            along = ((other.point - one.point) * turned).imag / (one.direction * turned).imag
            yield one.point + along * one.direction, abs(slopes[0] - slopes[1]) / 2


def _states_at(states: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Returns the state of the pixel at each point x + iy."""
    x, y = np.floor(points.real).astype(int), np.floor(points.imag).astype(int)
    nearest = states[y.clip(0, states.shape[0] - 1), x.clip(0, states.shape[1] - 1)]
    return np.where(in_picture(states.shape, x, y), nearest, _HIDDEN)


def _radii(
    states: np.ndarray, apex: complex, forward: complex, half: float
) -> tuple[float, ...] | None:
    """Tests a candidate apex, direction and half angle, and returns None if they are no fan's.

    Otherwise it returns a score, which grows with the length of outline that shows, and the inner
    and outer radius.
    """
    distances = np.arange(1.0, abs(apex) + math.hypot(*states.shape))[: 3 * max(states.shape)]
    turns = np.exp(1j * half * np.linspace(-0.96, 0.96, _BEARINGS))
    inside = _states_at(states, apex + forward * np.outer(distances, turns))
    # A stop is where, along one bearing, the foreground gives way to a stretch of surround.
    blank_runs = cv2.blur((inside == _FOREGROUND).astype(np.float32), (1, 5), anchor=(0, 0)) == 0
    stops = (inside[:-2] == _FOREGROUND) & (inside[2:] == _SURROUND) & blank_runs[1:-1]
    on_ring = stops[:-2] | stops[1:-1] | stops[2:]
    ends = on_ring.mean(axis=1)
    # The rim is the farthest ring that has many stops.
    if ends.max() < _MIN_SUPPORT:
        return None
    last = int(np.flatnonzero(ends >= max(_MIN_SUPPORT, 0.6 * ends.max()))[-1])
    last = max(last - 2, 0) + int(ends[max(last - 2, 0) : last + 1].argmax())
    rim = np.nonzero(stops[last : last + 3])
    outer = float(distances[last] + rim[0].mean() + 0.5)
    beyond = inside[last + 5 : last + 5 + int(0.12 * outer)]
    if outer < _MIN_RADIUS * max(states.shape) or _foreground_share(beyond) > _MAX_BEYOND:
        return None
    inner = float(distances[((inside == _FOREGROUND).mean(axis=1) > 0.15).argmax()]) - 1
    if half * (outer**2 - inner**2) < _MIN_AREA * states.size:
        return None
    supports = []
    for sign in (-1, 1):
        along = forward * np.exp(1j * sign * half)
        edge, out = apex + along * np.linspace(inner, outer, 64), 1j * sign * along
        outside = _states_at(states, edge + _PROBE * out)
        is_lit = (_states_at(states, edge - np.outer([0, 1, _PROBE], out)) == _FOREGROUND).any(
            axis=0
        )
        if (
            _foreground_share(outside) > _MAX_OUTSIDE
            or (outside == _SURROUND).mean() < _MIN_SUPPORT
        ):
            return None
        supports.append(float((is_lit & (outside == _SURROUND)).mean()))
    # With one side, only a whole rim shows where the apex is.
    has_whole_arc = ends[last] > _ONE_SIDED_ARC and half > _ONE_SIDED_HALF_ANGLE
    outline = sum(supports) + ends[last]
    if (min(supports) < _MIN_SUPPORT and not has_whole_arc) or outline < _MIN_OUTLINE:
        return None
    return outline * outer, inner, outer


def _foreground_share(states: np.ndarray) -> float:
    """Returns the share of the visible pixels that are foreground."""
    return float((states == _FOREGROUND).sum()) / max(float((states != _HIDDEN).sum()), 1)


def _foreground(image: np.ndarray, surround: int, tolerance: int, step: int) -> np.ndarray:
    """Returns a mask, reduced by `step`, of what differs from the surround by over `tolerance`."""
    differs = cv2.absdiff(image, np.full_like(image, surround)) > tolerance
    padded = np.pad((block_shares(differs, step) > 45).view(np.uint8), 2, "edge")
    return cv2.morphologyEx(padded, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))[2:-2, 2:-2].copy()


def find_fan_in_screenshot(image: np.ndarray, near: str | None) -> tuple[FanGeometry, int] | None:
    """Returns the largest fan in an 8-bit picture and the grey level around it, or None.

    `near` is the edge that holds the apex, or None to try all four.
    """
    shape = image.shape[0], image.shape[1]
    step = math.ceil(max(shape) / _WORK_SIZE)
    if min(image.shape) < 32 * step:
        return None
    sample, is_flat = flat_pixels(image, step)
    best, found = 0.0, None
    for tolerance, surround in itertools.product((RINGING, 0), flat_levels(sample, is_flat)):
        if found and not tolerance:  # With no tolerance, a JPEG's ringing widens the fan.
            break
        foreground = _foreground(image, surround, tolerance, step)
        # A panel may cover part of the fan's surround, and says nothing against it.
        is_panel = (is_flat & (np.abs(sample.astype(int) - surround) > RINGING)).view(np.uint8)
        is_panel = cv2.dilate(is_panel, np.ones((9, 9), np.uint8))
        is_hidden = is_panel[: len(foreground), : foreground.shape[1]] & foreground
        without_panels = np.where(is_hidden, _HIDDEN, foreground)
        for apex, slope in _wedges(_lines(foreground), foreground.shape):
            for edge, direction in FORWARD.items():
                forward = complex(*direction)
                half = slope if edge in ("top", "bottom") else math.pi / 2 - slope
                if near not in (None, edge) or not _HALF_ANGLES[0] < half < _HALF_ANGLES[1]:
                    continue
                fit = _radii(foreground, apex, forward, half)
                fit = fit or _radii(without_panels, apex, forward, half)
                if fit and fit[0] > best:
                    best, inner, outer = fit
                    at = apex.real * step, apex.imag * step
                    found = FanGeometry(shape, edge, at, inner * step, outer * step, half), surround
    return found
