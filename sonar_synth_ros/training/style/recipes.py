"""Everything that decides the weights of a style network or a segmenter."""

import re
from dataclasses import dataclass, field
from typing import Annotated, Literal

from ...errors import SonarError
from ...settings.parsing import Count, Limits, NonNegative, Positive
from ...style.model import STYLE_NAME
from ..recipe import GeometrySettings, Inputs, Recipe, Side


def _style_name(name: str, style: str) -> str:
    if not re.fullmatch(STYLE_NAME, style):
        raise SonarError(f"{name}: a style's name has letters, digits, _, . and -, not {style!r}")
    return style


@dataclass(frozen=True)
class PictureRecipe(Recipe):
    preset: Literal["light", "paper"] = "light"
    crop: tuple[Side, Side] = (128, 128)
    batch: Annotated[int, Limits(1, 1024)] = 8
    pings: Annotated[int, Limits(1, 20_000)] = 600
    """Simulated once. At most as many real frames are kept for each style."""


@dataclass(frozen=True)
class StyleRecipe(PictureRecipe):
    styles: dict[Annotated[str, _style_name], Inputs] = field(default_factory=dict)
    """Each style's name, and its unlabelled frames."""
    content: str | None = None
    """Frames to take in place of the built-in simulator's."""
    topic: str | None = None
    geometry: GeometrySettings = field(default_factory=dict)


@dataclass(frozen=True)
class StyleBankRecipe(StyleRecipe):
    steps: Count = 1500
    batch: Annotated[int, Limits(1, 1024)] = 4
    learning_rate: Positive = 1e-3
    decay: Literal["linear", "exponential"] = "exponential"
    weight_decay: NonNegative = 1e-5
    start_from: str | None = None
    """A StyleBank to add these styles to. Its encoder, decoder and styles stay as they are."""
    centred_crops: Annotated[int, Limits(1, 20_000)] = 300
    """The size of the content set and of each style set."""
    style_steps: Count = 2
    """T: stylising steps before each step of the auto-encoder."""
    content_weight: NonNegative = 1.0
    style_weight: NonNegative = 4e4
    smoothness_weight: NonNegative = 1.0
    atki_weight: NonNegative = 0.0
    atki_share: Annotated[Positive, Limits(0, 1)] = 0.01
    """k, as a share of a crop's pixels."""


@dataclass(frozen=True)
class RefinerRecipe(StyleRecipe):
    steps: Count = 3000
    batch: Annotated[int, Limits(1, 1024)] = 4
    learning_rate: Positive = 2e-4
    method: Literal["masked", "cyclegan", "cyclegan_reg", "simgan"] = "cyclegan_reg"
    strength: Annotated[Positive, Limits(0, 1)] = 1.0
    """The share of its change that the finished refiner makes."""
    cycle_weight: NonNegative = 20.0
    identity_weight: NonNegative = 10.0
    regularisation_weight: NonNegative = 5.0
    """Unused by plain `cyclegan`, as the other two are by `simgan`."""
