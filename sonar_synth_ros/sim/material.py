"""How a body's surface echoes."""

from __future__ import annotations

from typing import NamedTuple

from numpy.random import Generator

from .sampling import chance, decibels, log_uniform
from .shapes.catalogue import PEOPLE

_NATURAL = (*PEOPLE, "rock", "rubble", "driftwood", "weed", "fish")


class _Odds(NamedTuple):
    """How often a kind of object has each property."""

    edged: float = 0.65
    smooth: float = 0.25
    shell: float = 0.0
    """Thin-walled and full of water, so that sound gets inside."""
    crested: float = 0.25
    ringing: float = 0.25
    glassy: float = 0.0
    """Nothing shows but two lines: its near and far walls."""


_VESSEL = _Odds(edged=0.6, smooth=0.7, shell=0.85, crested=0.85, ringing=0.35, glassy=0.4)
_ODDS = {
    **dict.fromkeys(_NATURAL, _Odds(edged=0, smooth=0, crested=0)),
    **dict.fromkeys(("cylinder", "can", "bottle"), _VESSEL),
    "tyre": _Odds(edged=0.2, smooth=0, crested=0.1),
    "box": _Odds(edged=0.5, smooth=0.15, shell=0.35, crested=0.1),
    "sphere": _Odds(shell=0.6),
    "boat": _Odds(edged=0.75, smooth=0.5, shell=0.6, crested=0.4, glassy=0.45),
    "chain": _Odds(smooth=0, ringing=0.45),
    "propeller": _Odds(edged=0.85, smooth=0.45, crested=0.4, ringing=0.45),
}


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
    crest: float
    """The echo of a curved wall where it is steepest to the ray. It fades slowly with yaw."""

    @staticmethod
    def random(rng: Generator, shape: str, size: float, loudest_db: float) -> Material:
        odds = _ODDS.get(shape, _Odds())
        edged, smooth, shell, crested, rings, glassy = rng.random(len(odds)) < odds
        level = decibels(rng, -6, loudest_db)
        # Flesh damps sound, where hard and hollow things ring.
        damping = 0.25 if shape in PEOPLE else 1
        material = Material(
            diffuse=level * (decibels(rng, -14, -3) if smooth else 1),
            falloff=rng.uniform(0.2, 2),
            glint=level * decibels(rng, -8, 10),
            glint_sharpness=log_uniform(rng, 6, 60),
            mottle=rng.uniform(0.1, 1.2),
            mottle_cells=log_uniform(rng, 12, 60) / size,
            ringing=damping * decibels(rng, -16, -4) if rings else 0.0,
            inner_echo=damping * decibels(rng, -18 + 8 * shell, -4)
            if chance(rng, 0.7 if shell else 0.35)
            else 0.0,
            inner_delay=size * rng.uniform(0.05, 0.35),
            rim=level * decibels(rng, -6, 5) if edged else 0.0,
            far_wall=decibels(rng, -7, 2) if shell else 0.0,
            leak=rng.uniform(0, 0.9) if shell and chance(rng, 0.6) else 0.0,
            crest=level * decibels(rng, -3, 7) if crested else 0.0,
        )
        if not glassy:
            return material
        return material.dimmed(decibels(rng, -22, -10))._replace(
            crest=level * decibels(rng, 5, 12),
            far_wall=decibels(rng, -6, 1),
            leak=rng.uniform(0.4, 1),
            mottle_cells=material.mottle_cells / 3,
        )

    def dimmed(self, factor: float) -> Material:
        echoes = ("diffuse", "glint", "rim", "crest")
        return self._replace(**{name: getattr(self, name) * factor for name in echoes})
