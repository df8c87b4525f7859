"""What the array, the water and the display add to clean echoes."""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from ..sonar import Box
from .draws import chance, decibels, log_uniform, wobble


def _bump(count: int, centre: float, width: float) -> np.ndarray:
    return np.exp(-(((np.linspace(0, 1, count) - centre) / width) ** 2))


def _noise_floor(rng: Generator, bins: int, beams: int) -> np.ndarray:
    """Relative to its usual level: a trend with range, rings near the head, streaks along beams."""
    along = np.exp(0.25 * wobble(rng, bins, 4) + rng.normal(0, 0.4) * np.linspace(-1, 1, bins))
    rows, columns = [along], [np.exp(rng.uniform(0, 0.2) * wobble(rng, beams, 12))]
    for _ in range(rng.poisson(1.0)):
        near_head = chance(rng, 0.7)
        centre = rng.uniform(0, 0.12 if near_head else 1)
        ring = _bump(bins, centre, log_uniform(rng, 0.002, 0.03))
        rows.append(ring * decibels(rng, 0, 28 if near_head else 10))
        teeth = np.exp(rng.uniform(0, 1) * wobble(rng, beams, beams // 3))
        columns.append(teeth * _bump(beams, rng.uniform(0, 1), log_uniform(rng, 0.1, 2)))
        if near_head and chance(rng, 0.4):  # The housing rings on, and a few beams most of all.
            behind = np.linspace(0, 1, bins) - centre
            tail = (behind > 0) * np.exp(-np.abs(behind) / rng.uniform(0.02, 0.15))
            level = rows[-1].max() * decibels(rng, -12, -2)
            rows += [level * tail, level * _bump(bins, centre, rng.uniform(0.03, 0.15))]
            columns += [columns[-1], _bump(beams, rng.normal(0.5, 0.15), rng.uniform(0.02, 0.1))]
    for _ in range(rng.poisson(0.8)):
        streak = _bump(bins, rng.uniform(0, 1), log_uniform(rng, 0.05, 1))
        rows.append(streak * decibels(rng, -2, 10))
        columns.append(_bump(beams, rng.uniform(0, 1), log_uniform(rng, 0.003, 0.04)))
    if chance(rng, 0.3):  # The surface and floor, heard through side lobes from one range on.
        beyond = np.linspace(0, 1, bins) - rng.uniform(0.1, 0.65)
        onset = np.clip(beyond / log_uniform(rng, 0.005, 0.05), 0, 1)
        fading = 1 + rng.uniform(0, 5) * np.exp(-np.abs(beyond) / log_uniform(rng, 0.02, 0.2))
        level = onset * fading * decibels(rng, -3, 10)
        for _ in range(3):
            bands = wobble(rng, bins, round(log_uniform(rng, 15, 200)))
            rows.append(level * np.exp(rng.uniform(0.1, 0.9) * bands) / 3)
            columns.append(np.exp(rng.uniform(0.1, 0.9) * wobble(rng, beams, 7)))
    # Tails are cut, since subnormal numbers are slow.
    factors = (np.array(parts, np.float32) for parts in (rows, columns))
    rows_matrix, columns_matrix = (np.where(each > 1e-6, each, 0) for each in factors)
    return rows_matrix.T @ columns_matrix


@dataclass(frozen=True, eq=False)
class Receiver:
    """One sonar's look. Powers are relative to a typical target's echo."""

    noise: float
    noise_floor: np.ndarray
    gain: np.ndarray
    blur: tuple[float, float]
    """Across beams and along range, in cells."""
    defocus: np.ndarray | None
    """For each range bin, the share of its echo that is smeared over `defocus_beams`."""
    defocus_beams: int
    side_lobes: float
    near_lobes: float
    ghost: float
    ghost_delay: int
    motes: float
    speckle: float
    speckle_size: tuple[float, float]
    dynamic_range_db: float | None
    """None is a power-law display."""
    gamma: float
    brightness: float

    @staticmethod
    def random(rng: Generator, bins: int, beams: int) -> Receiver:
        noise = decibels(rng, -31, -11)
        falling = np.exp(rng.normal(-0.3, 0.6) * np.linspace(-1, 1, bins))
        edges = np.exp(-rng.uniform(0, 1.2) * np.linspace(-1, 1, beams) ** 2)
        stripes = np.exp(log_uniform(rng, 0.02, 0.25) * rng.normal(size=beams))
        resolved_beams = log_uniform(rng, 80, 260)
        out_of_focus = np.clip(1.5 - np.linspace(0, 1, bins) / rng.uniform(0.15, 0.4), 0, 0.9)
        logarithmic = chance(rng, 0.6)
        return Receiver(
            noise=noise,
            noise_floor=noise * _noise_floor(rng, bins, beams),
            gain=np.outer(falling.astype(np.float32), (edges * stripes).astype(np.float32)),
            blur=(max(0.45, beams / resolved_beams / 2.355), log_uniform(rng, 0.45, 1.4)),
            defocus=out_of_focus[:, None].astype(np.float32) if chance(rng, 0.25) else None,
            defocus_beams=2 * round(beams * rng.uniform(0.01, 0.045)) + 1,
            side_lobes=decibels(rng, -32, -11),
            near_lobes=decibels(rng, -28, -8),
            ghost=decibels(rng, -28, -12) if chance(rng, 0.4) else 0.0,
            ghost_delay=1 + int(bins * rng.uniform(0.02, 0.4)),
            motes=log_uniform(rng, 3, 300) if chance(rng, 0.4) else 0.0,
            speckle=rng.uniform(0.5, 1.1) if chance(rng, 0.88) else rng.uniform(0.1, 0.5),
            speckle_size=(max(1, rng.uniform(0.5, 1.6)), max(1, rng.uniform(0.5, 1.6))),
            dynamic_range_db=rng.uniform(32, 65) if logarithmic else None,
            gamma=rng.uniform(0.8, 1.4) if logarithmic else rng.uniform(0.25, 0.6),
            brightness=rng.uniform(0.6, 1.35),
        )

    def for_side_scan(self, rng: Generator) -> Receiver:
        """One narrow beam, swept along: no arcs or stripes, harsh speckle, and grit that glints."""
        return replace(
            self,
            noise_floor=np.full_like(self.noise_floor, self.noise),
            gain=self.gain.mean(axis=1, keepdims=True) * np.ones_like(self.gain),
            blur=(log_uniform(rng, 0.4, 1.3), log_uniform(rng, 0.4, 0.9)),
            defocus=None,
            side_lobes=0.0,
            near_lobes=0.0,
            ghost=0.0,
            motes=log_uniform(rng, 20, 1500),
            speckle=rng.uniform(0.7, 1.3),
            dynamic_range_db=None,
            gamma=rng.uniform(0.35, 0.7),
            brightness=log_uniform(rng, 0.9, 2.2),
        )

    def masking(self, power: np.ndarray, box: Box) -> float:
        """The noise, ghosts and side lobes that an echo in this box competes with."""
        x0, y0, x1, y1 = map(round, box)
        noise = self.noise_floor[y0:y1, x0:x1].mean() / self.gain[y0:y1, x0:x1].mean()
        earlier = power[max(0, y0 - self.ghost_delay) : max(0, y1 - self.ghost_delay), x0:x1]
        ghost = 2 * self.ghost * earlier.sum() / ((y1 - y0) * (x1 - x0))
        return float(noise + ghost + self.side_lobes * power[y0:y1].mean())

    def spread(self, power: np.ndarray) -> np.ndarray:
        """Echoes as the beams blur and repeat them."""
        power = cv2.GaussianBlur(power, (0, 0), self.blur[0], sigmaY=self.blur[1])
        if self.defocus is not None:
            power += self.defocus * (cv2.blur(power, (self.defocus_beams, 1)) - power)
        lobes = cv2.blur(power, (power.shape[1] // 16 * 2 + 1, 1))
        power[self.ghost_delay :] += self.ghost * (power + lobes)[: -self.ghost_delay]
        power += self.near_lobes * lobes + self.side_lobes * power.mean(axis=1, keepdims=True)
        return power

    def record(self, rng: Generator, power: np.ndarray) -> np.ndarray:
        """The 8-bit picture of these echoes, with fresh speckle."""
        bins, beams = power.shape
        power = power * self.gain
        motes = rng.poisson(self.motes)
        power[rng.integers(bins, size=motes), rng.integers(beams, size=motes)] += (
            self.noise + float(power[::8, ::8].mean()) / 4
        ) * rng.lognormal(3, 1, motes)
        # In place from here on, since fresh pages cost more than the arithmetic.
        level = self.spread(power)
        level += self.noise_floor
        np.log(np.maximum(level, 1e-9, out=level), out=level)

        coarse = round(bins / self.speckle_size[1]), round(beams / self.speckle_size[0])
        speckle: np.ndarray = cv2.resize(
            rng.standard_exponential(coarse, np.float32), (beams, bins)
        )
        speckle += 1e-6
        cv2.scaleAdd(np.log(speckle, out=speckle), self.speckle, level, level)
        ranked = np.sort(level[::3, ::3], axis=None)
        peak = float(ranked[int(0.999 * ranked.size)])
        if self.dynamic_range_db is None:
            level -= peak
            level *= self.gamma
            shown = np.exp(level, out=level)
        else:
            # The threshold stays under the median, as an operator would set it.
            span = max(self.dynamic_range_db / 4.343, 1.1 * (peak - ranked[ranked.size // 2]))
            level -= peak - float(span)
            level /= float(span)
            shown = cv2.pow(np.maximum(level, 1e-6, out=level), self.gamma, level)
        return cv2.convertScaleAbs(shown, alpha=255 * self.brightness)
