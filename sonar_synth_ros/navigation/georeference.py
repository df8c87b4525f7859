"""Estimates where a world frame lies on the earth, and which way it points, from fixes.

Horizontal points are complex metres, east + i north. `positions` are the antenna's by dead
reckoning in the world frame, and `places` are the same points according to the fixes.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np

from .earth import moved_on_earth, offsets_from, to_east_north

USUAL_SIGMA = 3.0
"""The standard deviation in metres along each axis of a fix that states no covariance."""
DRIFT = 0.015
"""The standard deviation of dead reckoning, as a share of the distance run."""
# At this many fixes, the worse of each successive pair is dropped.
_MAX_FIXES = 4000
# The outlier test compares each fix with this many around it in time.
_NEIGHBOURS = 9
# Beyond these many standard deviations, a fix is an outlier and a frame is taken to be rotated.
_OUTLIER_SIGMAS, _TURNED_SIGMAS = 4.0, 3.5
# The radii that hold 50% and 99% of a circular Gaussian, in standard deviations.
_RADIUS_50, _RADIUS_99 = 1.18, 3.03
# From this many fixes on, their scatter shows how good they are.
_MIN_FOR_SCATTER = 8
# The share of a receiver's error that persists, and so does not average out.
_BIAS_SHARE = 0.5


class DeadReckoning(NamedTuple):
    """The state of dead reckoning at one moment, from which its drift is estimated."""

    run: float = 0.0
    """The distance run in metres."""
    variance: float = 0.0
    """The position's variance along one axis in square metres, or 0 if odometry states none."""


class Location(NamedTuple):
    """A place on the earth, with its latitude and longitude in degrees."""

    latitude: float
    longitude: float
    error: float
    """The radius in metres that holds the true place with a probability of 99%."""


class _Fit(NamedTuple):
    """The world frame's fit to the fixes. Its arrays have an entry for each inlier."""

    origin: tuple[float, float]
    positions: np.ndarray
    places: np.ndarray
    variances: np.ndarray
    progress: np.ndarray
    turn: float
    turn_sigma: float


def _rotation_between(positions: np.ndarray, places: np.ndarray, weights: np.ndarray) -> float:
    """Returns the weighted least-squares rotation from `positions` to `places`, in radians."""
    local, measured = (each - np.average(each, weights=weights) for each in (positions, places))
    return cmath.phase((weights * measured * local.conj()).sum())


def _median(values: np.ndarray, weights: np.ndarray) -> complex:
    """Returns the weighted medians of the real and imaginary parts, as one complex number."""

    def along(axis: np.ndarray) -> float:
        order = axis.argsort()
        return float(axis[order][weights[order].cumsum().searchsorted(weights.sum() / 2)])

    return complex(along(values.real), along(values.imag))


def _inliers(
    positions: np.ndarray, places: np.ndarray, sigmas: np.ndarray, runs: np.ndarray
) -> np.ndarray:
    """Returns a mask of the fixes that are not outliers. `runs` is the distance run at each.

    An outlier disagrees with the fixes around it, or with all of them by more than drift explains.
    """
    weights = sigmas**-2
    # As in RANSAC, random pairs propose rotations. The best is refined by reweighted least squares.
    pairs = np.random.default_rng(0).choice(len(sigmas), (24, 2), p=weights / weights.sum())
    turns = [0.0, *(_rotation_between(positions[p], places[p], np.ones(2)) for p in pairs)]

    def residuals_at(turn: float) -> np.ndarray:
        offsets = places - positions * cmath.rect(1, turn)
        return offsets - _median(offsets, weights)

    def median_error(residuals: np.ndarray) -> float:
        return _median(abs(residuals) / sigmas, weights).real

    residuals = min(map(residuals_at, turns), key=median_error)
    for _ in range(3):
        trust = weights / (1 + (abs(residuals) / (2 * sigmas)) ** 2) ** 2
        residuals = residuals_at(_rotation_between(positions, places, trust))
    # A receiver may be worse than it says.
    limits = _OUTLIER_SIGMAS * sigmas * max(1, median_error(residuals) / _RADIUS_50)
    drift = DRIFT * abs(runs - _median(runs, weights).real)
    is_near = abs(residuals) <= limits + 2 * drift
    if len(residuals) < _NEIGHBOURS:
        return is_near
    starts = (np.arange(len(residuals)) - _NEIGHBOURS // 2).clip(0, len(residuals) - _NEIGHBOURS)
    around = starts[:, None] + np.arange(_NEIGHBOURS)
    nearby = residuals[around]
    usual = np.median(nearby.real, axis=1) + 1j * np.median(nearby.imag, axis=1)
    apart = np.median(abs(runs[around] - runs[:, None]), axis=1)
    local_limits = np.maximum(limits, np.median(limits[around], axis=1))
    is_alike = abs(residuals - usual) <= local_limits + 2 * DRIFT * apart
    return is_near & is_alike if (is_near & is_alike).any() else is_near


def _heading(
    positions: np.ndarray, places: np.ndarray, variances: np.ndarray
) -> tuple[float, float, float]:
    """Returns the frame's rotation, its standard deviation, and the fixes' scatter.

    Angles are in radians. The scatter is a multiple of what the fixes' own variances state.
    """
    weights = 1 / variances
    turn = _rotation_between(positions, places, weights)
    spread = (weights * abs(positions - np.average(positions, weights=weights)) ** 2).sum()
    residuals = places - positions * cmath.rect(1, turn)
    residuals = (residuals - np.average(residuals, weights=weights)) * np.sqrt(weights)
    scatter, repeats = 1.0, max(len(residuals) / 2, 1)
    if len(residuals) >= _MIN_FOR_SCATTER:
        squares = float((abs(residuals) ** 2).sum())
        # Fixes that are wild enough to weigh nothing do not show how the good ones scatter.
        count = weights.sum() ** 2 / (weights**2).sum()
        scatter = max(math.sqrt(squares / (2 * max(count - 1.5, 1))), 0.01)
        # Errors that are correlated from fix to fix make many fixes worth only a few.
        lagged = float((residuals[1:] * residuals[:-1].conj()).real.sum())
        correlation = max(lagged / (squares + 1e-12), 0)
        repeats = min((1 + correlation) / (1 - correlation), repeats)
        # Such errors also hide in the fit, so that little of them is left to see.
        scatter *= 1 + 2 * correlation**2
    return turn, scatter * math.sqrt(repeats / (spread + 1e-12)), scatter


class Georeference:
    """Ties one world frame to WGS 84. Every answer uses all the fixes that it has been given.

    The frame is taken to point as REP 103 says unless the fixes clearly show otherwise. The error
    of an answer allows for any rotation that the fixes cannot rule out.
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
        progress: DeadReckoning,
    ) -> None:
        """Adds a fix, in degrees, with a standard deviation of `sigma` metres along each axis.

        `position` is the antenna's in the world frame at that moment, and `progress` is the state
        of dead reckoning then.
        """
        if self._fixes and self._fixes[-1][:2] == (latitude, longitude):
            return  # A receiver that has lost the sky may repeat its last fix.
        if len(self._fixes) == _MAX_FIXES:
            pairs = zip(self._fixes[::2], self._fixes[1::2], strict=True)
            self._fixes = [min(pair, key=lambda fix: fix[2]) for pair in pairs]
        place = to_east_north(self.frame, position)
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
        if abs(turn) < _TURNED_SIGMAS * sigma:
            turn, sigma = 0.0, math.hypot(sigma, turn / 2)
        variances = variances * max(scatter, 1) ** 2
        fixes = positions, places, variances, table[kept, 5:]
        self._fit = _Fit((latitude, longitude), *fixes, turn, sigma)
        return self._fit

    @property
    def turn(self) -> float:
        """The frame's rotation from where REP 103 says it points, in radians anticlockwise."""
        return self._fitted().turn if self._fixes else 0.0

    def east_north(self, vector: np.ndarray) -> complex:
        """Returns a vector of the world frame as east + i north, allowing for `turn`."""
        return to_east_north(self.frame, vector) * cmath.rect(1, self.turn)

    def locate(
        self, position: np.ndarray, progress: DeadReckoning, variance: float
    ) -> Location | None:
        """Returns the location of a point of the world frame, or None if there are no fixes.

        The point was seen at `progress`, with `variance` in square metres along one axis. A fix
        counts for less the farther the vehicle has run between it and that moment.
        """
        if not self._fixes:
            return None
        fit, point = self._fitted(), to_east_north(self.frame, position)
        runs, stated = abs(fit.progress - progress).T
        drifts = np.maximum((DRIFT * runs) ** 2, stated)
        weights = (fit.variances + drifts) ** -2.0
        weights /= weights.sum()
        lever = point - weights @ fit.positions
        place = weights @ fit.places + lever * cmath.rect(1, fit.turn)
        bias = _BIAS_SHARE * weights @ np.sqrt(fit.variances)
        fix_variance = weights**2 @ fit.variances + bias**2
        sigma = math.sqrt(variance + fix_variance + (weights @ np.sqrt(drifts)) ** 2)
        heading_error = 2 * abs(lever) * math.sin(min(_RADIUS_99 * fit.turn_sigma, math.pi) / 2)
        error = math.hypot(_RADIUS_99 * sigma, heading_error)
        return Location(*moved_on_earth(*fit.origin, complex(place)), error)
