"""Describes how a body's surface reflects sound."""

from __future__ import annotations

from typing import NamedTuple

from numpy.random import Generator

from .sampling import chance, decibels, log_uniform
from .shapes.catalogue import PEOPLE

_NATURAL = (*PEOPLE, "rock", "rubble", "driftwood", "weed", "fish")


class _Odds(NamedTuple):
    """The probability that an object of one shape has each acoustic property."""

    edged: float = 0.65
    smooth: float = 0.25
    shell: float = 0.0
    """The odds that it is thin-walled and full of water, so that sound gets inside."""
    crested: float = 0.25
    ringing: float = 0.25
    glassy: float = 0.0
    """The odds that nothing of it shows but two lines, which are its near and far walls."""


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
    """The acoustic properties of one body. Powers are relative to a typical target's echo.

    The renderer reads the fields by position, so their order matters.
    """

    diffuse: float
    """The power of the diffuse echo at normal incidence."""
    falloff: float
    """The exponent of the cosine of incidence, by which the diffuse echo falls."""
    glint: float
    """The power of the specular echo at normal incidence."""
    glint_sharpness: float
    """How quickly the specular echo falls away from normal incidence."""
    mottle: float
    """The contrast of the surface's texture."""
    mottle_cells: float
    """The number of texture cells in a metre."""
    ringing: float
    """The share of the echo that trails off behind."""
    inner_echo: float
    """The share of the echo that is repeated from inside the body, `inner_delay` metres later."""
    inner_delay: float
    rim: float
    """The power of an edge's echo."""
    far_wall: float
    """The share of the echo that the body's far side repeats."""
    leak: float
    """The share of the floor's echo that is left in its shadow."""
    crest: float
    """The power of a curved wall where it is steepest to the ray. It fades slowly with yaw."""

    @staticmethod
    def random(rng: Generator, shape: str, size: float, loudest_db: float) -> Material:
        """Draws a material that suits a built-in shape that is `size` metres long.

        Its overall level is drawn between -6 dB and `loudest_db`.
        """
        odds = _ODDS.get(shape, _Odds())
        edged, smooth, shell, crested, rings, glassy = rng.random(len(odds)) < odds
        level = decibels(rng, -6, loudest_db)
        # Flesh damps sound, where hard and hollow things ring.
        damping = 0.25 if shape in PEOPLE else 1
        inner_odds, lowest_db = (0.7, -10) if shell else (0.35, -18)
        material = Material(
            diffuse=level * (decibels(rng, -14, -3) if smooth else 1),
            falloff=rng.uniform(0.2, 2),
            glint=level * decibels(rng, -8, 10),
            glint_sharpness=log_uniform(rng, 6, 60),
            mottle=rng.uniform(0.1, 1.2),
            mottle_cells=log_uniform(rng, 12, 60) / size,
            ringing=damping * decibels(rng, -16, -4) if rings else 0.0,
            inner_echo=damping * decibels(rng, lowest_db, -4) if chance(rng, inner_odds) else 0.0,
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
        """Returns a copy whose echoes have `factor` times the power."""
        echoes = ("diffuse", "glint", "rim", "crest")
        return self._replace(**{name: getattr(self, name) * factor for name in echoes})
