"""Where a world frame lies on the earth and which way it points, from all of a vehicle's fixes."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from .earth import from_above, moved_on_earth, offsets_from

USUAL_SIGMA = 3.0
"""Metres along each axis, for a fix that states no covariance."""
DRIFT = 0.015
"""The standard deviation of dead reckoning, as a share of the distance run."""
_MAX_FIXES = 4000
_NEIGHBOURS = 9
# In standard deviations: beyond the first a fix is an outlier, and beyond the second a frame is
# taken to be turned. The third is the radius that holds 99% of a round Gaussian.
_OUTLIER, _TURNED, _COVERING = 4.0, 3.5, 3.03
# From this many fixes on, their scatter says how good they are.
_ENOUGH_TO_JUDGE = 8
# The share of a receiver's error that lasts, and so does not average out.
_LASTING = 0.5


class Progress(NamedTuple):
    """How far dead reckoning had come."""

    run: float = 0.0
    """The distance run in metres."""
    variance: float = 0.0
    """Of its position along one axis, if the odometry states it."""


class Location(NamedTuple):
    latitude: float
    longitude: float
    error: float
    """The radius in metres that holds the true place with a probability of 99%."""


class _Fit(NamedTuple):
    """The arrays have an entry for each fix that is no outlier."""

    origin: tuple[float, float]
    positions: np.ndarray
    places: np.ndarray
    variances: np.ndarray
    progress: np.ndarray
    turn: float
    turn_sigma: float


def _turn_between(positions: np.ndarray, places: np.ndarray, weights: np.ndarray) -> float:
    """The rotation of least squares."""
    ours, theirs = (each - np.average(each, weights=weights) for each in (positions, places))
    return cmath.phase((weights * theirs * ours.conj()).sum())


def _median(values: np.ndarray, weights: np.ndarray) -> complex:
    def along(axis: np.ndarray) -> float:
        order = axis.argsort()
        return float(axis[order][weights[order].cumsum().searchsorted(weights.sum() / 2)])

    return complex(along(values.real), along(values.imag))


def _inliers(
    positions: np.ndarray, places: np.ndarray, sigmas: np.ndarray, runs: np.ndarray
) -> np.ndarray:
    """An outlier disagrees with the fixes around it, or with all by more than drift explains."""
    weights = sigmas**-2
    pairs = np.random.default_rng(0).choice(len(sigmas), (24, 2), p=weights / weights.sum())
    turns = [0.0, *(_turn_between(positions[p], places[p], np.ones(2)) for p in pairs)]

    def misses_at(turn: float) -> np.ndarray:
        offsets = places - positions * cmath.rect(1, turn)
        return offsets - _median(offsets, weights)

    misses = min(map(misses_at, turns), key=lambda each: _median(abs(each) / sigmas, weights).real)
    for _ in range(3):
        trust = weights / (1 + (abs(misses) / (2 * sigmas)) ** 2) ** 2
        misses = misses_at(_turn_between(positions, places, trust))
    # A receiver may be worse than it says.
    limits = _OUTLIER * sigmas * max(1, _median(abs(misses) / sigmas, weights).real / 1.18)
    drift = DRIFT * abs(runs - _median(runs, weights).real)
    is_near = abs(misses) <= limits + 2 * drift
    if len(misses) < _NEIGHBOURS:
        return is_near
    starts = (np.arange(len(misses)) - _NEIGHBOURS // 2).clip(0, len(misses) - _NEIGHBOURS)
    around = starts[:, None] + np.arange(_NEIGHBOURS)
    usual = np.median(misses.real[around], axis=1) + 1j * np.median(misses.imag[around], axis=1)
    apart = np.median(abs(runs[around] - runs[:, None]), axis=1)
    their_limits = np.maximum(limits, np.median(limits[around], axis=1))
    is_alike = abs(misses - usual) <= their_limits + 2 * DRIFT * apart
    return is_near & is_alike if (is_near & is_alike).any() else is_near


def _heading(
    positions: np.ndarray, places: np.ndarray, variances: np.ndarray
) -> tuple[float, float, float]:
    """Returns the frame's turn, its standard deviation, and the fixes' scatter over that stated."""
    weights = 1 / variances
    turn = _turn_between(positions, places, weights)
    spread = (weights * abs(positions - np.average(positions, weights=weights)) ** 2).sum()
    misses = places - positions * cmath.rect(1, turn)
    misses = (misses - np.average(misses, weights=weights)) * np.sqrt(weights)
    scatter, repeats = 1.0, max(len(misses) / 2, 1)
    if len(misses) >= _ENOUGH_TO_JUDGE:
        squares = float((abs(misses) ** 2).sum())
        # Fixes that are wild enough to weigh nothing do not show how the good ones scatter.
        count = weights.sum() ** 2 / (weights**2).sum()
        scatter = max(math.sqrt(squares / (2 * max(count - 1.5, 1))), 0.01)
        # Errors that last from fix to fix make many fixes worth only a few.
        lasting = max(float((misses[1:] * misses[:-1].conj()).real.sum()) / (squares + 1e-12), 0)
        repeats = min((1 + lasting) / (1 - lasting), repeats)
        # Such errors also hide in the fit, so that little of them is left to see.
        scatter *= 1 + 2 * lasting**2
    return turn, scatter * math.sqrt(repeats / (spread + 1e-12)), scatter


class Georeference:
    """Ties one world frame to WGS 84. Every answer uses all the fixes that it has been given.

    The frame is taken to point as REP 103 says unless the fixes clearly show otherwise. The error
    of an answer allows for its not doing so, as far as the fixes cannot tell.
    """

    def __init__(self, frame: str) -> None:
        self.frame = frame
        self._fixes: list[tuple[float, ...]] = []
        self._fit: _Fit | None = None

    def __len__(self) -> int:
        return len(self._fixes)

    def add(
        self,
        latitude: float,
        longitude: float,
        sigma: float,
        position: np.ndarray,
        progress: Progress,
    ) -> None:
        """`position` is the antenna's in the world frame, and `sigma` is metres along each axis."""
        if self._fixes and self._fixes[-1][:2] == (latitude, longitude):
            return  # A receiver that has lost the sky may repeat its last fix.
        if len(self._fixes) == _MAX_FIXES:
            pairs = zip(self._fixes[::2], self._fixes[1::2], strict=True)
            self._fixes = [min(pair, key=lambda fix: fix[2]) for pair in pairs]
        place = from_above(self.frame, position)
        self._fixes.append((latitude, longitude, sigma, place.real, place.imag, *progress))
        self._fit = None

    def _fitted(self) -> _Fit:
        if self._fit:
            return self._fit
        table = np.array(self._fixes)
        latitude, longitude = table[table[:, 0].argsort()[len(table) // 2], :2].tolist()
        positions = table[:, 3] + 1j * table[:, 4]
        places = offsets_from(latitude, longitude, table[:, :2])
        kept = _inliers(positions, places, table[:, 2], table[:, 5])
        positions, places, variances = positions[kept], places[kept], table[kept, 2] ** 2
        turn, sigma, scatter = _heading(positions, places, variances)
        if abs(turn) < _TURNED * sigma:
            turn, sigma = 0.0, math.hypot(sigma, turn / 2)
        variances = variances * max(scatter, 1) ** 2
        fixes = positions, places, variances, table[kept, 5:]
        self._fit = _Fit((latitude, longitude), *fixes, turn, sigma)
        return self._fit

    @property
    def turn(self) -> float:
        """Radians anticlockwise from where the frame should point."""
        return self._fitted().turn if self._fixes else 0.0

    def east_north(self, vector: np.ndarray) -> complex:
        return from_above(self.frame, vector) * cmath.rect(1, self.turn)

    def locate(self, position: np.ndarray, progress: Progress, variance: float) -> Location | None:
        """Places a point that was seen at `progress`, with this variance in the world frame.

        Fixes count for less the farther the vehicle has run between them and that moment.
        """
        if not self._fixes:
            return None
        fit, point = self._fitted(), from_above(self.frame, position)
        runs, stated = abs(fit.progress - progress).T
        drifts = np.maximum((DRIFT * runs) ** 2, stated)
        weights = (fit.variances + drifts) ** -2.0
        weights /= weights.sum()
        lever = point - weights @ fit.positions
        place = weights @ fit.places + lever * cmath.rect(1, fit.turn)
        of_fixes = weights**2 @ fit.variances + (_LASTING * weights @ np.sqrt(fit.variances)) ** 2
        of_position = _COVERING * math.sqrt(variance + of_fixes + (weights @ np.sqrt(drifts)) ** 2)
        of_heading = 2 * abs(lever) * math.sin(min(_COVERING * fit.turn_sigma, math.pi) / 2)
        error = math.hypot(of_position, of_heading)
        return Location(*moved_on_earth(*fit.origin, complex(place)), error)
