"""Everything that decides the weights of a style network or a segmenter."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import Field

from ..style.model import STYLE_NAME
from .recipe import Geometry, Recipe, Side

Weight = Annotated[float, Field(ge=0)]
StyleName = Annotated[str, Field(pattern=f"^{STYLE_NAME}$")]
Inputs = Annotated[tuple[str, ...], Field(min_length=1)]


class PictureRecipe(Recipe):
    preset: Literal["light", "paper"] = "light"
    crop: tuple[Side, Side] = (128, 128)
    batch: int = Field(8, ge=1, le=1024)
    pings: int = Field(600, ge=1, le=20_000)
    """Simulated once. At most as many real frames are kept for each style."""


class StyleRecipe(PictureRecipe):
    styles: dict[StyleName, Inputs] = Field(default_factory=dict)
    """Each style's name, and its unlabelled frames."""
    content: str | None = None
    """Frames to take in place of the built-in simulator's."""
    topic: str | None = None
    geometry: Geometry = Field(default_factory=dict)


class StyleBankRecipe(StyleRecipe):
    steps: int = Field(1500, ge=1)
    batch: int = Field(4, ge=1, le=1024)
    learning_rate: float = Field(1e-3, gt=0)
    decay: Literal["linear", "exponential"] = "exponential"
    weight_decay: Weight = 1e-5
    start_from: str | None = None
    """A StyleBank to add these styles to. Its encoder, decoder and styles stay as they are."""
    centred_crops: int = Field(300, ge=1, le=20_000)
    """The size of the content set and of each style set."""
    style_steps: int = Field(2, ge=1)
    """T: stylising steps before each step of the auto-encoder."""
    content_weight: Weight = 1.0
    style_weight: Weight = 4e4
    smoothness_weight: Weight = 1.0
    atki_weight: Weight = 0.0
    atki_share: float = Field(0.01, gt=0, le=1)
    """k, as a share of a crop's pixels."""


class RefinerRecipe(StyleRecipe):
    steps: int = Field(3000, ge=1)
    batch: int = Field(4, ge=1, le=1024)
    learning_rate: float = Field(2e-4, gt=0)
    method: Literal["masked", "cyclegan", "cyclegan_reg", "simgan"] = "cyclegan_reg"
    strength: float = Field(1.0, gt=0, le=1)
    """The share of its change that the finished refiner makes."""
    cycle_weight: Weight = 20.0
    identity_weight: Weight = 10.0
    regularisation_weight: Weight = 5.0
    """Unused by plain `cyclegan`, as the other two are by `simgan`."""


class SegmenterRecipe(PictureRecipe):
    steps: int = Field(2000, ge=1)
    batch: int = Field(16, ge=1, le=1024)
    crop: tuple[Side, Side] = (256, 192)
    learning_rate: float = Field(1e-3, gt=0)
    style: str | None = None
    l1_weight: Weight = 200.0
