"""Defines the recipes that decide the weights of a style network or a segmenter."""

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
    """The settings of any network that learns from crops of a fixed set of polar pictures."""

    preset: Literal["light", "paper"] = "light"
    crop: tuple[Side, Side] = (128, 128)
    batch: Annotated[int, Limits(1, 1024)] = 8
    pings: Annotated[int, Limits(1, 20_000)] = 600
    """The number of pings that are simulated, once. At most as many real frames are kept for each
    style."""


@dataclass(frozen=True)
class StyleRecipe(PictureRecipe):
    """The settings that a StyleBank and a refiner share."""

    styles: dict[Annotated[str, _style_name], Inputs] = field(default_factory=dict)
    """The recordings or folders of unlabelled frames for each style, by the style's name."""
    content: str | None = None
    """A recording or folder of frames to learn to style, in place of the built-in simulator's."""
    topic: str | None = None
    geometry: GeometrySettings = field(default_factory=dict)


@dataclass(frozen=True)
class StyleBankRecipe(StyleRecipe):
    """All the settings that decide a StyleBankNet's weights."""

    steps: Count = 1500
    batch: Annotated[int, Limits(1, 1024)] = 4
    learning_rate: Positive = 1e-3
    decay: Literal["linear", "exponential"] = "exponential"
    weight_decay: NonNegative = 1e-5
    start_from: str | None = None
    """A StyleBank to add these styles to. Its encoder, decoder and styles stay as they are."""
    centred_crops: Annotated[int, Limits(1, 20_000)] = 300
    """The number of object-centred crops in the content set, and in each style's set."""
    style_steps: Count = 2
    """The paper's T, which is the number of stylising steps before each auto-encoder step."""
    content_weight: NonNegative = 1.0
    style_weight: NonNegative = 4e4
    smoothness_weight: NonNegative = 1.0
    atki_weight: NonNegative = 0.0
    atki_share: Annotated[Positive, Limits(0, 1)] = 0.01
    """The k of the ATKI (top-k intensity) loss, as a share of a crop's pixels."""


@dataclass(frozen=True)
class RefinerRecipe(StyleRecipe):
    """All the settings that decide a refiner's weights."""

    steps: Count = 3000
    batch: Annotated[int, Limits(1, 1024)] = 4
    learning_rate: Positive = 2e-4
    method: Literal["masked", "cyclegan", "cyclegan_reg", "simgan"] = "cyclegan_reg"
    strength: Annotated[Positive, Limits(0, 1)] = 1.0
    """The share of the network's change to a picture that the finished refiner applies."""
    cycle_weight: NonNegative = 20.0
    identity_weight: NonNegative = 10.0
    regularisation_weight: NonNegative = 5.0
    """The weight of self-regularisation, which plain `cyclegan` does not use. `simgan` uses neither
    the cycle's weight nor the identity's."""
