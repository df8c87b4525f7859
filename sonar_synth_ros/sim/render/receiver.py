"""Models what the sonar's array and electronics add to clean echoes."""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from ...sonar import Box
from ..sampling import bump, chance, decibels, log_uniform, wobble
from .display import Display
from .noise import add_interference, noise_floor

# A Gaussian's full width at half maximum, in standard deviations.
_FWHM_PER_SIGMA = 2.355


def _gain_steps(rng: Generator, bins: int) -> np.ndarray:
    """Draws a gain for each range bin.

    Some sonars switch their gain at a few ranges, which leaves sharp light and dark rings.
    """
    steps = np.ones(bins)
    for _ in range(rng.integers(1, 6) if chance(rng, 0.15) else 0):
        start = int(bins * rng.choice([0, rng.uniform(0, 0.5), rng.random()]))
        steps[start : start + int(bins * log_uniform(rng, 0.01, 0.3))] *= decibels(rng, -8, 4)
    return steps


@dataclass(frozen=True, eq=False)
class Receiver:
    """One sonar's beam pattern, noise, gain and display.

    Powers are relative to a typical target's echo, and images are range bins by beams.
    """

    noise: float
    """The usual power of the noise."""
    noise_floor: np.ndarray
    """The power of the noise in each cell."""
    gain: np.ndarray
    """The gain on the echoes in each cell."""
    blur: tuple[float, float]
    """The blur's standard deviation across beams and along range, in cells."""
    defocus: np.ndarray | None
    """For each range bin, the share of its echo that is smeared over `defocus_beams`."""
    defocus_beams: int
    side_lobes: np.ndarray
    """For each beam, the share of a range bin's mean echo that leaks into it."""
    near_lobes: float
    """The share of an echo that leaks into the beams within `near_lobe_beams` of it."""
    near_lobe_beams: int
    ghost: float
    """The share of every echo that is repeated `ghost_delay` range bins later."""
    ghost_delay: int
    particles: float
    """The mean number of bright specks in a ping, as from particles in the water."""
    speckle: float
    """The strength of the speckle: 0 is none, and 1 is fully developed."""
    speckle_size: tuple[float, float]
    """The size of a grain of speckle across beams and along range, in cells."""
    compression: float
    """How far a strong echo turns down the gain at its range, which leaves a dark ring."""
    gain_steps: np.ndarray
    """For each range bin, a gain on echoes and noise alike."""
    interference: float
    """The power of another instrument's pulses, relative to `noise`."""
    display: Display

    @staticmethod
    def random(rng: Generator, bins: int, beams: int, *, open_water: bool = False) -> Receiver:
        """Draws a receiver for pings of this size.

        With `open_water` it is noisier, since an operator then raises the gain until noise shows.
        """
        noise = decibels(rng, -24, -5) if open_water else decibels(rng, -31, -10)
        falling = np.exp(rng.normal(-0.3, 0.6) * np.linspace(-1, 1, bins))
        edges = np.exp(-rng.uniform(0, 1.2) * np.linspace(-1, 1, beams) ** 2)
        stripes = np.exp(log_uniform(rng, 0.02, 0.25) * rng.normal(size=beams))
        beam_width = beams / log_uniform(rng, 70, 260)
        out_of_focus = np.clip(1.5 - np.linspace(0, 1, bins) / rng.uniform(0.15, 0.4), 0, 0.9)
        lobes = np.exp(rng.uniform(0, 0.9) * wobble(rng, beams, round(log_uniform(rng, 4, 60))))
        if chance(rng, 0.25):  # Grating lobes rise toward the edges of a wide fan.
            lobes += decibels(rng, 3, 12) * bump(beams, rng.choice([0, 1]), rng.uniform(0.02, 0.1))
        # Speckle is as wide as a beam, unless the picture has been resampled.
        speckle_beams = beam_width * rng.uniform(0.6, 1.3) if chance(rng, 0.6) else 1
        return Receiver(
            noise=noise,
            noise_floor=noise * noise_floor(rng, bins, beams),
            gain=np.outer(falling.astype(np.float32), (edges * stripes).astype(np.float32)),
            blur=(max(0.45, beam_width / _FWHM_PER_SIGMA), log_uniform(rng, 0.45, 1.7)),
            defocus=out_of_focus[:, None].astype(np.float32) if chance(rng, 0.25) else None,
            defocus_beams=2 * round(beams * rng.uniform(0.01, 0.045)) + 1,
            side_lobes=(decibels(rng, -30, -7) * lobes / lobes.mean()).astype(np.float32),
            near_lobes=decibels(rng, -25, -6),
            near_lobe_beams=2 * round(beams * log_uniform(rng, 0.03, 0.15)) + 1,
            ghost=decibels(rng, -28, -12) if chance(rng, 0.3) else 0.0,
            ghost_delay=1 + int(bins * rng.uniform(0.02, 0.4)),
            particles=log_uniform(rng, 3, 300) if chance(rng, 0.4) else 0.0,
            speckle=rng.uniform(0.5, 1.1) if chance(rng, 0.88) else rng.uniform(0.1, 0.5),
            speckle_size=(max(1, speckle_beams), max(1, rng.uniform(0.5, 2))),
            compression=log_uniform(rng, 0.1, 2) if chance(rng, 0.2) else 0.0,
            gain_steps=_gain_steps(rng, bins).astype(np.float32),
            interference=decibels(rng, 5, 22) if chance(rng, 0.1) else 0.0,
            display=Display.random(rng),
        )

    def for_side_scan(self, rng: Generator) -> Receiver:
        """Returns a copy that acts as a side-scan sonar, which sweeps one narrow beam along.

        It has no arcs or stripes, but has harsh speckle and many glints from grit.
        """
        return replace(
            self,
            noise_floor=np.full_like(self.noise_floor, self.noise),
            gain=self.gain.mean(axis=1, keepdims=True) * np.ones_like(self.gain),
            blur=(log_uniform(rng, 0.4, 1.5), log_uniform(rng, 0.4, 1.2)),
            defocus=None,
            side_lobes=np.zeros_like(self.side_lobes),
            near_lobes=0.0,
            ghost=0.0,
            particles=log_uniform(rng, 20, 3000),
            speckle=rng.uniform(0.6, 1.3),
            speckle_size=(max(1, rng.uniform(0.5, 2)), max(1, rng.uniform(0.5, 2))),
            compression=0.0,
            gain_steps=np.ones_like(self.gain_steps),
            interference=0.0,
            display=Display(None, rng.uniform(0.35, 0.7), log_uniform(rng, 0.9, 4)),
        )

    def masking(self, power: np.ndarray, box: Box) -> float:
        """Returns the power of the noise, ghosts and side lobes that mask an echo in this box."""
        x0, y0, x1, y1 = map(round, box)
        noise = self.noise_floor[y0:y1, x0:x1].mean() / self.gain[y0:y1, x0:x1].mean()
        earlier = power[max(0, y0 - self.ghost_delay) : max(0, y1 - self.ghost_delay), x0:x1]
        ghost = 2 * self.ghost * earlier.sum() / ((y1 - y0) * (x1 - x0))
        return float(noise + ghost + self.side_lobes[x0:x1].mean() * power[y0:y1].mean())

    def spread(self, power: np.ndarray) -> np.ndarray:
        """Returns the echoes' power with the beams' blur, side lobes and ghost added."""
        power = cv2.GaussianBlur(power, (0, 0), self.blur[0], sigmaY=self.blur[1])
        if self.defocus is not None:
            power += self.defocus * (cv2.blur(power, (self.defocus_beams, 1)) - power)
        lobes = cv2.blur(cv2.blur(power, (self.near_lobe_beams, 1)), (self.near_lobe_beams, 1))
        power[self.ghost_delay :] += self.ghost * (power + lobes)[: -self.ghost_delay]
        power += self.near_lobes * lobes + self.side_lobes * power.mean(axis=1, keepdims=True)
        return power

    def record(self, rng: Generator, power: np.ndarray) -> np.ndarray:
        """Returns the 8-bit image of the echoes' power, with fresh speckle."""
        bins, beams = power.shape
        power = power * self.gain
        particles = rng.poisson(self.particles)
        rows, columns = rng.integers(bins, size=particles), rng.integers(beams, size=particles)
        background = self.noise + float(power[::8, ::8].mean()) / 4
        power[rows, columns] += background * rng.lognormal(3, 1, particles)
        # The rest works in place, since allocating memory costs more than the arithmetic.
        level = self.spread(power)
        level += self.noise_floor
        if self.interference:
            add_interference(rng, level, self.noise * self.interference)
        load = level.mean(axis=1)
        level *= (self.gain_steps / (1 + self.compression * load / load.mean()))[:, None]
        np.log(np.maximum(level, 1e-9, out=level), out=level)

        coarse = round(bins / self.speckle_size[1]), round(beams / self.speckle_size[0])
        grains = rng.standard_exponential(coarse, np.float32)
        speckle: np.ndarray = cv2.resize(grains, (beams, bins))
        speckle += 1e-6
        cv2.scaleAdd(np.log(speckle, out=speckle), self.speckle, level, level)
        return self.display.show(level)
