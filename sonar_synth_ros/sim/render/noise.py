"""Draws what a sonar shows with no target: its own noise, rings at the head, and interference.

Every image here is range bins by beams, and its powers are relative to the usual noise level.
"""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from ..sampling import bell, blotches, bump, chance, decibels, log_uniform, wobble

Pattern = tuple[np.ndarray, np.ndarray]
"""A profile along range and one across the beams, whose outer product is a picture."""


def _range_trend(rng: Generator, bins: int) -> np.ndarray:
    """Draws the noise along range, which time-varying gain raises until it reaches its limit."""
    along = np.linspace(0, 1, bins)
    trend = np.exp(0.25 * wobble(rng, bins, 4) + rng.normal(0, 0.4) * (2 * along - 1))
    if chance(rng, 0.4):
        rising = np.minimum(along / rng.uniform(0.12, 0.8), 1) ** rng.uniform(1.5, 5)
        trend *= rising + decibels(rng, -25, -4)
    return trend


def _rings(rng: Generator, bins: int, beams: int) -> Iterator[Pattern]:
    """Yields the rings that come from the transmitter's ringing and the vehicle's own frame."""
    along = np.linspace(0, 1, bins)
    for _ in range(rng.poisson(0.8)):
        near_head = chance(rng, 0.7)
        centre = rng.uniform(0, rng.choice([0.04, 0.12, 0.3]) if near_head else 1)
        ring = bump(bins, centre, log_uniform(rng, 0.002, 0.03))
        ring *= decibels(rng, 0, 28 if near_head else 10)
        teeth = np.exp(rng.uniform(0, 1) * wobble(rng, beams, beams // 3))
        teeth *= bump(beams, rng.uniform(0, 1), log_uniform(rng, 0.2, 2))
        yield ring, teeth
        if near_head and chance(rng, 0.5):  # The housing rings on, most of all in a few beams.
            behind = along - centre
            level = ring.max() * decibels(rng, -12, -2)
            yield level * (behind > 0) * np.exp(-np.abs(behind) / rng.uniform(0.02, 0.15)), teeth
            across = bump(beams, rng.normal(0.5, 0.15), rng.uniform(0.02, 0.1))
            yield level * bump(bins, centre, rng.uniform(0.03, 0.15)), across


def _add_own_vehicle(rng: Generator, noise: np.ndarray) -> None:
    """Adds the vehicle's frame in place: a bowed bar across the near beams, with struts and a haze.

    So strong an echo leaks between the sonar's channels, which combs it into teeth.
    """
    bins, beams = noise.shape
    centre, level = rng.uniform(0.01, 0.25), decibels(rng, 8, 26)
    across = np.linspace(0, 1, beams, dtype=np.float32) - np.float32(rng.normal(0.5, 0.12))
    along = np.arange(round(bins * (centre + 0.25)), dtype=np.float32)[:, None] / bins
    bow = rng.choice([0, rng.uniform(-0.1, 0.3)], p=(0.25, 0.75)) * across**2
    behind = along - (centre + bow + rng.normal(0, 0.025) * across).astype(np.float32)

    reach = np.where(behind > 0, rng.uniform(0.01, 0.06), -rng.uniform(0.002, 0.03))
    haze = np.exp(-np.minimum(behind / reach.astype(np.float32), 30))
    comb = np.abs(np.cos(across * np.pi * rng.uniform(8, 26))) ** log_uniform(rng, 0.5, 6)
    frame = bell(behind, log_uniform(rng, 0.003, 0.015)) + haze * decibels(rng, -10, -2)
    frame *= bell(across, log_uniform(rng, 0.2, 1.2)) * (comb + decibels(rng, -12, -2))
    for _ in range(rng.integers(5)):
        line = across - rng.normal(0, 0.07) - rng.normal(0, 1.5) * behind
        length = np.where(behind > 0, log_uniform(rng, 0.01, 0.12), log_uniform(rng, 0.02, 0.3))
        strut = bell(line, log_uniform(rng, 0.012, 0.08)) * bell(behind / length, 1)
        frame += strut * (comb + rng.uniform(0.1, 2)) * decibels(rng, -14, -2)
    noise[: len(frame)] += level * frame * blotches(rng, frame.shape, (20, 12), rng.uniform(0, 0.8))


def _near_field(rng: Generator, bins: int, beams: int) -> Iterator[Pattern]:
    """Yields the transmit pulse in the first bins, and glints from the guard and the vehicle."""
    first = bump(bins, rng.uniform(0, 0.03), log_uniform(rng, 0.004, 0.03))
    yield first * decibels(rng, 8, 28), np.exp(rng.uniform(0, 1.2) * wobble(rng, beams, 9))
    for _ in range(rng.integers(0, 10)):
        along = bump(bins, rng.uniform(0, 0.075), rng.uniform(0.002, 0.007))
        yield along * decibels(rng, 2, 22), bump(beams, rng.random(), rng.uniform(0.02, 0.15))


def _beat_pattern(rng: Generator, bins: int) -> np.ndarray:
    """Draws a steady tone's level along range, which beats against the sampling clock."""
    beat = np.cos(np.linspace(0, np.pi * log_uniform(rng, 25, 160), bins)) ** 2
    depth = rng.choice([0, rng.uniform(0.3, 1), 1])
    flicker = np.exp(rng.uniform(0, 0.7) * wobble(rng, bins, round(log_uniform(rng, 10, 250))))
    return (1 + depth * (2 * beat - 1)) * flicker


def _stripes(rng: Generator, trend: np.ndarray, beams: int) -> Iterator[Pattern]:
    """Yields radial stripes of noise.

    Electrical noise is in phase on every element, so the array sees it dead ahead. Another sound
    source does the same on its own bearing. Side lobes spread each into spokes.
    """
    bins = len(trend)
    bearings = [0.5 + rng.choice([0, rng.normal(0, 0.03)])] if chance(rng, 0.35) else []
    bearings += list(rng.uniform(0, 1, rng.poisson(0.15)))
    for bearing in bearings:
        offset = (np.linspace(0, 1, beams) - bearing) / log_uniform(rng, 0.005, 0.028)
        lobes = np.sinc(offset / rng.uniform(1, 2.5)) ** 2 * decibels(rng, -15, 0)
        spokes = np.exp(wobble(rng, beams, beams // 4)) * decibels(rng, -35, -14)
        across = np.exp(-np.minimum(2 * offset**2, 30)) + lobes + spokes
        yield trend * _beat_pattern(rng, bins) * decibels(rng, 3, 26), across
    for _ in range(rng.poisson(0.8)):
        streak = bump(bins, rng.uniform(0, 1), log_uniform(rng, 0.05, 1)) * decibels(rng, -2, 10)
        yield streak, bump(beams, rng.uniform(0, 1), log_uniform(rng, 0.003, 0.04))


def _reverberation(rng: Generator, bins: int, beams: int) -> Iterator[Pattern]:
    """Yields the echoes of the surface and floor that side lobes pick up from one range on."""
    for _ in range(rng.choice(3, p=(0.62, 0.28, 0.1))):
        beyond = np.linspace(0, 1, bins) - rng.uniform(0.1, 0.95)
        onset = np.clip(beyond / log_uniform(rng, 0.005, 0.08), 0, 1)
        fading = 1 + rng.uniform(0, 5) * np.exp(-np.abs(beyond) / log_uniform(rng, 0.02, 0.2))
        level = onset * fading * decibels(rng, -3, 11)
        for _ in range(3):
            bands = wobble(rng, bins, round(log_uniform(rng, 15, 200)))
            across = np.exp(rng.uniform(0.1, 1) * wobble(rng, beams, int(rng.integers(4, 14))))
            yield level * np.exp(rng.uniform(0.1, 0.9) * bands) / 3, across


def noise_floor(rng: Generator, bins: int, beams: int) -> np.ndarray:
    """Draws the noise power (bins, beams) that stays the same from ping to ping."""
    trend = _range_trend(rng, bins)
    patterns = [
        (trend, np.exp(rng.uniform(0, 0.2) * wobble(rng, beams, 12))),
        *_rings(rng, bins, beams),
        *(_near_field(rng, bins, beams) if chance(rng, 0.35) else ()),
        *_stripes(rng, trend, beams),
        *_reverberation(rng, bins, beams),
    ]
    # Tiny values are set to 0, since arithmetic on subnormal numbers is slow.
    factors = (np.array(parts, np.float32) for parts in zip(*patterns, strict=True))
    along, across = (np.where(each > 1e-6, each, 0) for each in factors)
    noise = along.T @ across
    if chance(rng, 0.3 if beams <= 128 else 0.04):
        _add_own_vehicle(rng, noise)
    return noise


def add_interference(rng: Generator, power: np.ndarray, level: float) -> None:
    """Adds another instrument's pulses of power `level` in place, as a train or band of dashes."""
    bins, beams = power.shape
    first, height = int(rng.integers(bins)), 1 + int(bins * log_uniform(rng, 0.001, 0.012))
    if chance(rng, 0.3):
        comb = np.cos(np.linspace(0, np.pi * rng.uniform(15, 60), beams)) ** 2 > 0.5
        power[first : first + height * int(rng.integers(1, 10))] += level * comb
        return
    spacing = max(3 * height, int(bins * log_uniform(rng, 0.03, 0.3)))
    bearing, drift, width = rng.random(), rng.normal(0, 0.06), log_uniform(rng, 0.02, 0.5)
    for number, row in enumerate(range(first % spacing, bins, spacing)):
        dash = bump(beams, (bearing + number * drift) % 1, width)
        power[row : row + height] += level * decibels(rng, -5, 0) * dash
