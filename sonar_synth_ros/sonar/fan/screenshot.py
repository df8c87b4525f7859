"""Finds a fan that is not alone in its picture, or not whole: among panels, cropped or dim.

A fan's sides are two straight edges that mirror each other. Each such pair is tried as a fan, and
must have a blank surround beside it and a round edge at its far end.
"""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from ..geometry import FORWARD, FanGeometry
from .outline import RINGING

_WORK_SIZE = 400
_LEAST_FLAT_SHARE, _MOST_SURROUNDS = 0.04, 3
_MOST_LINES, _MAX_SKEW = 8, math.radians(2.5)
_HALF_ANGLES = math.radians(7), math.radians(84)
_BEARINGS = 96
# In work pixels: how far to either side of an edge it is probed.
_PROBE = 2.5
# Shares of an edge's length: where it must show, and where something may lie outside it.
_LEAST_SUPPORT, _MOST_OUTSIDE = 0.25, 0.2
_LEAST_RADIUS, _LEAST_AREA, _MOST_BEYOND = 0.22, 0.04, 0.06
# A fan is taken only if this much of its two sides and its rim show, each counting up to 1.
_LEAST_OUTLINE = 1.5
_BLANK, _PAINTED, _UNSEEN = 0, 1, 2


class Line(NamedTuple):
    """Points and directions are x + iy."""

    point: complex
    direction: complex


def flat_pixels(image: np.ndarray, step: int) -> tuple[np.ndarray, np.ndarray]:
    """Returns every `step`th pixel, and which of those lie in an even area."""
    sample = np.ascontiguousarray(image[step // 2 :: step, step // 2 :: step])
    return sample, cv2.morphologyEx(sample, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)) <= 1


def flat_levels(sample: np.ndarray, is_flat: np.ndarray) -> list[int]:
    """The grey levels of the large even areas, largest first."""
    counts, levels = np.bincount(sample[is_flat], minlength=256), list[int]()
    while len(levels) < _MOST_SURROUNDS and counts.max() > _LEAST_FLAT_SHARE * sample.size:
        levels.append(level := int(counts.argmax()))
        counts[max(level - RINGING, 0) : level + RINGING + 1] = 0
    return levels


def _lines(painted: np.ndarray) -> list[Line]:
    """The longest slanting edges between what is painted and the surround."""
    edge = cv2.morphologyEx(painted, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    found = cv2.HoughLines(edge, 1, math.radians(0.5), max(painted.shape) // 14)
    rows, columns = np.nonzero(edge)
    points, lines = columns + 1j * rows, list[Line]()
    for distance, angle in [] if found is None else found.reshape(-1, 2)[:400].tolist():
        normal = complex(math.cos(angle), math.sin(angle))
        is_near = abs((points * normal.conjugate()).real - distance) < 1.5
        if min(abs(normal.real), abs(normal.imag)) < 0.09 or is_near.sum() < max(edge.shape) / 14:
            continue
        near = np.c_[points.real, points.imag][is_near].astype(np.float32)
        dx, dy, x, y = cv2.fitLine(near, cv2.DIST_HUBER, 0, 0.01, 0.01).ravel().tolist()
        lines.append(Line(complex(x, y), complex(dx, dy)))
        points = points[abs(((points - complex(x, y)) * complex(dx, -dy)).imag) > 2.5]
        if len(lines) == _MOST_LINES:
            break
    return lines


def _wedges(lines: list[Line], shape: tuple[int, ...]) -> Iterator[tuple[complex, float]]:
    """Yields apexes, each with the angle of its sides from the vertical.

    Where one side is too dim to show, the fan is likely to be centred in the picture.
    """
    height, width = shape
    mirrored = (
        (line, Line(point, line.direction.conjugate()))
        for line in lines[:3]
        for point in (width - line.point.conjugate(), line.point.conjugate() + 1j * height)
    )
    for one, other in itertools.chain(itertools.combinations(lines, 2), mirrored):
        slopes = [
            math.atan(each.direction.real / (each.direction.imag or 1e-9)) for each in (one, other)
        ]
        if abs(sum(slopes)) < _MAX_SKEW < abs(slopes[0]):
            turned = other.direction.conjugate()
            along = ((other.point - one.point) * turned).imag / (one.direction * turned).imag
            yield one.point + along * one.direction, abs(slopes[0] - slopes[1]) / 2


def _at(kinds: np.ndarray, points: np.ndarray) -> np.ndarray:
    x, y = np.floor(points.real).astype(int), np.floor(points.imag).astype(int)
    height, width = kinds.shape
    is_inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
    return np.where(is_inside, kinds[y.clip(0, height - 1), x.clip(0, width - 1)], _UNSEEN)


def _radii(
    kinds: np.ndarray, apex: complex, forward: complex, half: float
) -> tuple[float, ...] | None:
    """Returns how much of its outline shows and its inner and outer radius, if it is a fan."""
    distances = np.arange(1.0, abs(apex) + math.hypot(*kinds.shape))[: 3 * max(kinds.shape)]
    turns = np.exp(1j * half * np.linspace(-0.96, 0.96, _BEARINGS))
    inside = _at(kinds, apex + forward * np.outer(distances, turns))
    # On each bearing, where what is painted gives way to a stretch of surround.
    blank_runs = cv2.blur((inside == _PAINTED).astype(np.float32), (1, 5), anchor=(0, 0)) == 0
    stops = (inside[:-2] == _PAINTED) & (inside[2:] == _BLANK) & blank_runs[1:-1]
    on_ring = stops[:-2] | stops[1:-1] | stops[2:]
    ends = on_ring.mean(axis=1)
    # The rim is the farthest ring that has many of those.
    if ends.max() < _LEAST_SUPPORT:
        return None
    last = int(np.flatnonzero(ends >= max(_LEAST_SUPPORT, 0.6 * ends.max()))[-1])
    last = max(last - 2, 0) + int(ends[max(last - 2, 0) : last + 1].argmax())
    rim = np.nonzero(stops[last : last + 3])
    outer = float(distances[last] + rim[0].mean() + 0.5)
    beyond = inside[last + 5 : last + 5 + int(0.12 * outer)]
    if outer < _LEAST_RADIUS * max(kinds.shape) or _share_painted(beyond) > _MOST_BEYOND:
        return None
    inner = float(distances[((inside == _PAINTED).mean(axis=1) > 0.15).argmax()]) - 1
    if half * (outer**2 - inner**2) < _LEAST_AREA * kinds.size:
        return None
    supports = []
    for sign in (-1, 1):
        along = forward * np.exp(1j * sign * half)
        edge, out = apex + along * np.linspace(inner, outer, 64), 1j * sign * along
        outside = _at(kinds, edge + _PROBE * out)
        is_lit = (_at(kinds, edge - np.outer([0, 1, _PROBE], out)) == _PAINTED).any(axis=0)
        if _share_painted(outside) > _MOST_OUTSIDE or (outside == _BLANK).mean() < _LEAST_SUPPORT:
            return None
        supports.append(float((is_lit & (outside == _BLANK)).mean()))
    # With one side, only a whole rim shows where the apex is.
    is_fixed = min(supports) >= _LEAST_SUPPORT or (ends[last] > 0.8 and half > math.radians(35))
    if not is_fixed or sum(supports) + ends[last] < _LEAST_OUTLINE:
        return None
    return (sum(supports) + ends[last]) * outer, inner, outer


def _share_painted(kinds: np.ndarray) -> float:
    return float((kinds == _PAINTED).sum()) / max(float((kinds != _UNSEEN).sum()), 1)


def _painted(image: np.ndarray, surround: int, tolerance: int, step: int) -> np.ndarray:
    differs = (cv2.absdiff(image, np.full_like(image, surround)) > tolerance).view(np.uint8) * 255
    size = image.shape[1] // step, image.shape[0] // step
    whole = differs[: size[1] * step, : size[0] * step]
    painted = (cv2.resize(whole, size, interpolation=cv2.INTER_AREA) > 45).view(np.uint8)
    padded = np.pad(painted, 2, "edge")
    return cv2.morphologyEx(padded, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))[2:-2, 2:-2].copy()


def find_fan_among_others(image: np.ndarray, near: str | None) -> tuple[FanGeometry, int] | None:
    """Returns the largest fan in an 8-bit picture, and the grey level around it."""
    step = math.ceil(max(image.shape) / _WORK_SIZE)
    if min(image.shape) < 32 * step:
        return None
    sample, is_flat = flat_pixels(image, step)
    best, found = 0.0, None
    for tolerance, surround in itertools.product((RINGING, 0), flat_levels(sample, is_flat)):
        if found and not tolerance:  # With none, a JPEG's ringing widens the fan.
            break
        painted = _painted(image, surround, tolerance, step)
        # A panel may cover part of the fan's surround, and says nothing against it.
        is_panel = (is_flat & (np.abs(sample.astype(int) - surround) > RINGING)).view(np.uint8)
        is_panel = cv2.dilate(is_panel, np.ones((9, 9), np.uint8))
        outer_kinds = np.where(
            is_panel[: len(painted), : painted.shape[1]] & painted, _UNSEEN, painted
        )
        for apex, slope in _wedges(_lines(painted), painted.shape):
            for edge, direction in FORWARD.items():
                forward = complex(*direction)
                half = slope if edge in ("top", "bottom") else math.pi / 2 - slope
                if near not in (None, edge) or not _HALF_ANGLES[0] < half < _HALF_ANGLES[1]:
                    continue
                fit = _radii(painted, apex, forward, half) or _radii(
                    outer_kinds, apex, forward, half
                )
                if fit and fit[0] > best:
                    best, inner, outer = fit
                    at, shape = (
                        (apex.real * step, apex.imag * step),
                        (image.shape[0], image.shape[1]),
                    )
                    found = FanGeometry(shape, edge, at, inner * step, outer * step, half), surround
    return found
