"""How a body's surface echoes."""

from __future__ import annotations

from typing import NamedTuple

from numpy.random import Generator

from .draws import chance, decibels, log_uniform

# Often thin-walled and full of water, so that sound gets inside.
_SHELLS = ("cylinder", "can", "bottle", "box", "sphere", "boat")
_NATURAL = ("person", "rock", "rubble", "driftwood", "weed", "fish")


class Material(NamedTuple):
    diffuse: float
    falloff: float
    """The power of the cosine of incidence."""
    glint: float
    glint_sharpness: float
    mottle: float
    mottle_cells: float
    """Texture cells a metre."""
    ringing: float
    """The share of the echo that trails off behind."""
    inner_echo: float
    inner_delay: float
    rim: float
    """The echo of an edge."""
    far_wall: float
    """The share of the echo that the body's far side repeats."""
    leak: float
    """The share of the floor's echo that is left in its shadow."""

    @staticmethod
    def random(rng: Generator, shape: str, size: float, loudest_db: float) -> Material:
        made, shell = shape not in _NATURAL, shape in _SHELLS and chance(rng, 0.7)
        level = decibels(rng, -6, loudest_db)
        edged = made and chance(rng, 0.2 if shape == "tyre" else 0.65)
        smooth = edged and shape != "tyre" and chance(rng, 0.4)
        # Flesh damps sound, where hard and hollow things ring.
        damping = 0.25 if shape == "person" else 1
        return Material(
            diffuse=level * (decibels(rng, -14, -3) if smooth else 1),
            falloff=rng.uniform(0.2, 2),
            glint=level * decibels(rng, -8, 10),
            glint_sharpness=log_uniform(rng, 6, 60),
            mottle=rng.uniform(0.1, 1.2),
            mottle_cells=log_uniform(rng, 12, 60) / size,
            ringing=damping * decibels(rng, -16, -4) if chance(rng, 0.25) else 0.0,
            inner_echo=damping * decibels(rng, -18, -4) if chance(rng, 0.35) else 0.0,
            inner_delay=size * rng.uniform(0.05, 0.35),
            rim=level * decibels(rng, -6, 5) if edged else 0.0,
            far_wall=decibels(rng, -10, 1) if shell else 0.0,
            leak=rng.uniform(0, 0.9) if shell and chance(rng, 0.6) else 0.0,
        )

    def dimmed(self, factor: float) -> Material:
        return self._replace(
            diffuse=self.diffuse * factor, glint=self.glint * factor, rim=self.rim * factor
        )
