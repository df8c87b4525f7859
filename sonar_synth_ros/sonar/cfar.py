"""Detects echoes along range at a constant false-alarm rate (CFAR)."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from ..errors import SonarError
from ..settings.options import CFAR_KINDS
from .ping import Ping
from .resample import from_polar

# An echo in a ping's mask must be above this level of the common 8-bit scale.
_MIN_LEVEL = 110
# About this many cells are tested at once.
_STRIP = 140_000
# The default rank for OS-CFAR, as a share of the training cells.
_USUAL_RANK = 0.75

# A run of rows, and where each of its training windows starts, relative to the cell under test.
Zone = tuple[int, int, tuple[int, ...]]


def _false_alarm_rate(kind: str, factor: float, cells: int, rank: int) -> float:
    """Returns the false-alarm rate on exponential noise.

    The threshold is `factor` times the noise estimate from `cells` training cells.
    """
    if kind == "ca":
        return float((1 + factor / cells) ** -cells)
    if kind == "os":
        return math.prod((cells - i) / (cells - i + factor) for i in range(rank))
    side = cells // 2
    smallest = 2 * sum(
        math.exp(math.log(math.comb(side - 1 + k, k)) - (side + k) * math.log(2 + factor / side))
        for k in range(side)
    )
    return smallest if kind == "soca" else 2 * (1 + factor / side) ** -side - smallest


@lru_cache(maxsize=64)
def threshold_factor(kind: str, cells: int, false_alarm_rate: float, rank: int = 0) -> float:
    """Returns the multiple of the noise estimate that exponential noise exceeds at this rate.

    `cells` counts the training cells of both sides together, and `rank` is for `os` only. The
    factor is found by bisection.
    """
    low, high = 1e-6, 1e12
    for _ in range(50):
        factor = math.sqrt(low * high)
        too_low = _false_alarm_rate(kind, factor, cells, rank) > false_alarm_rate
        low, high = (factor, high) if too_low else (low, factor)
    return factor


def _strips(cells: np.ndarray) -> list[np.ndarray]:
    """Splits a ping into strips of whole beams, which stay in the cache and need no fresh pages."""
    width = 64 * max(_STRIP // len(cells) // 64, 1)
    return [cells[:, first : first + width] for first in range(0, cells.shape[1], width)]


def _window_sums(power: np.ndarray, count: int) -> np.ndarray:
    """Returns an array whose row i is the sum of the `count` rows of `power` from row i on.

    Doubling the window recursively beats a box filter by half.
    """
    if count == 1:
        return power
    halves = _window_sums(power, count // 2)
    sums = halves[: -(count // 2)] + halves[count // 2 :]
    return sums[:-1] + power[count - 1 :] if count % 2 else sums


@dataclass(frozen=True)
class Cfar:
    """A CFAR detector that slides its window along range.

    `kind` is cell-averaging (`ca`), smallest-of (`soca`), greatest-of (`goca`) or ordered-statistic
    (`os`). `train` and `guard` count the cells of both sides together. `rank` counts from the
    smallest training cell, and is for `os` only. Bad values raise `SonarError`.

    Near the first and last bin only the side that fits is used, with its own factor, so the
    false-alarm rate holds in every row.
    """

    kind: str = "soca"
    train: int = 40
    guard: int = 10
    false_alarm_rate: float = 0.1
    rank: int | None = None

    def __post_init__(self) -> None:
        if self.kind not in CFAR_KINDS:
            raise SonarError(f"CFAR kind {self.kind!r} is not one of {', '.join(CFAR_KINDS)}")
        if not (2 <= self.train <= 254 and self.guard >= 0) or self.train % 2 or self.guard % 2:
            raise SonarError("CFAR needs even cell counts: 2 to 254 to train, 0 or more to guard")
        if not 0 < self.false_alarm_rate < 1:
            raise SonarError("the CFAR false-alarm rate must lie between 0 and 1")
        if self.rank is not None and not 1 <= self.rank <= self.train:
            raise SonarError(f"the CFAR rank must lie between 1 and {self.train}")

    def mask(self, ping: Ping) -> np.ndarray:
        """Returns a mask in the ping's own pixels, with 255 on its echoes and 0 elsewhere.

        The ping's scaled values are taken as amplitudes, and dim ones are never marked.
        """
        amplitude = ping.scaled_polar()
        strips = (cv2.multiply(each, each, dtype=cv2.CV_32F) for each in _strips(amplitude))
        hits = np.hstack(list(map(self._detect, strips)))
        # In shadows and open water, noise stands out from its neighbours and is still no echo.
        cv2.bitwise_and(hits, cv2.threshold(amplitude, _MIN_LEVEL, 255, cv2.THRESH_BINARY)[1], hits)
        return from_polar(hits, ping.geometry, nearest=True)

    def detect(self, power: np.ndarray) -> np.ndarray:
        """Returns 255 where a cell of `power` (bins by beams) exceeds its threshold, else 0."""
        strips = (np.ascontiguousarray(strip, np.float32) for strip in _strips(power))
        return np.hstack(list(map(self._detect, strips)))

    def _detect(self, power: np.ndarray) -> np.ndarray:
        bins = len(power)
        if bins < 2:
            raise SonarError("CFAR needs at least two range bins")
        # Every row needs one whole side, so a short ping gets a smaller window.
        guard = min(self.guard // 2, bins // 8)
        side = min(self.train // 2, bins // 2 - guard)
        reach = side + guard
        before, after = -reach, guard + 1
        zones = (
            (0, reach, (after,)),
            (reach, bins - reach, (before, after)),
            (bins - reach, bins, (before,)),
        )
        test = self._test_order if self.kind == "os" else self._test_means
        mask = np.empty(power.shape, np.uint8)
        test(power, mask, side, [zone for zone in zones if zone[0] < zone[1]])
        return mask

    def _test_means(
        self, power: np.ndarray, mask: np.ndarray, side: int, zones: list[Zone]
    ) -> None:
        """Fills `mask` by one of the cell-averaging tests, with `side` training cells a side."""
        sums = _window_sums(power, side)
        combine = {"ca": np.add, "soca": np.minimum, "goca": np.maximum}[self.kind]
        for start, stop, offsets in zones:
            sides = [sums[start + offset : stop + offset] for offset in offsets]
            kind, cells = (self.kind, 2 * side) if len(sides) == 2 else ("ca", side)
            factor = threshold_factor(kind, cells, self.false_alarm_rate)
            threshold = combine(*sides) if len(sides) == 2 else sides[0].copy()
            threshold *= factor / (cells if kind == "ca" else side)
            cv2.compare(power[start:stop], threshold, cv2.CMP_GT, mask[start:stop])

    def _test_order(
        self, power: np.ndarray, mask: np.ndarray, side: int, zones: list[Zone]
    ) -> None:
        """Fills `mask` by the ordered-statistic test, with `side` training cells a side."""
        # A cell passes factor * (k-th smallest) exactly when k cells lie below cell / factor.
        share = _USUAL_RANK if self.rank is None else self.rank / self.train
        for start, stop, offsets in zones:
            cells = side * len(offsets)
            rank = max(1, round(share * cells))
            limit = power[start:stop] / threshold_factor("os", cells, self.false_alarm_rate, rank)
            below = np.zeros(limit.shape, np.uint8)
            for shift in (offset + cell for offset in offsets for cell in range(side)):
                below += (power[start + shift : stop + shift] < limit).view(np.uint8)
            mask[start:stop] = (below >= rank).view(np.uint8) * 255
