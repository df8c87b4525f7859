"""Everything that decides a model's weights."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from ..options import GeometryOptions
from ..settings import Settings
from ..sim.config import Share, SimConfig


def _known_options(geometry: dict[str, object]) -> dict[str, object]:
    if unknown := geometry.keys() - {option.name for option in GeometryOptions.declared()}:
        raise ValueError(f"{unknown.pop()} is no geometry option")
    return geometry


Side = Annotated[int, Field(ge=96, le=2048, multiple_of=32)]
Geometry = Annotated[dict[str, str | float | bool | None], AfterValidator(_known_options)]


class Augmentation(Settings):
    """Translation comes from where the crop falls."""

    flip: Share = 0.5
    invert: Share = 0.0
    scale: float = Field(1.3, ge=1, le=3)
    rotation_deg: float = Field(12, ge=0, le=180)
    wrong_geometry: Share = 0.12
    """The share of simulated scenes drawn with a wrong aperture, as when none is given."""


class Labelled(Settings):
    folders: tuple[str, ...] = Field(min_length=1)
    format: Literal["auto", "coco", "voc", "yolo", "masks"] = "auto"
    map: dict[str, str] = Field(default_factory=dict)
    classes: tuple[str, ...] = ()
    """Those to learn; none means all."""
    geometry: Geometry = Field(default_factory=dict)
    share: float = Field(1.0, gt=0, le=1)
    """Of the training pictures; the rest are simulated."""


class Recipe(Settings):
    """What the training loop needs."""

    steps: int = Field(4000, ge=1)
    batch: int = Field(16, ge=1, le=1024)
    learning_rate: float = Field(2e-3, gt=0)
    decay: Literal["linear", "exponential"] = "linear"
    seed: int = Field(0, ge=0)
    simulation: SimConfig = SimConfig()


class DetectorRecipe(Recipe):
    preset: Literal["fast", "paper", "resnet18", "resnet50"] = "fast"
    imagenet: bool = True
    """Whether a ResNet starts from ImageNet weights."""
    start_from: str | None = None
    """A model of the same preset to fine-tune."""
    canvas: tuple[Side, Side] = (320, 512)
    crop: tuple[Side, Side] = (192, 160)
    optimiser: Literal["muon", "adam"] = "muon"
    weight_decay: float = Field(0.05, ge=0)
    augmentation: Augmentation = Augmentation()
    min_visibility: dict[str, Share] = Field(default_factory=dict)
    """By class: a simulated target of which less shows is neither learnt nor background."""
    looks: int = Field(2, ge=1, le=16)
    """Pings made of each scene, each with its own noise and display."""
    crops: int = Field(4, ge=1, le=64)
    """Cut from each ping. More of either spares the simulator, which a GPU outruns."""
    style: str | None = None
    """Given to the simulated pings."""
    pings: int | None = Field(None, ge=1, le=20_000)
    """Simulate this many once, and not afresh for every step. With a style the default is 2000."""
    labelled: Labelled | None = None
    test_scenes: int = Field(500, ge=0)
    """Unseen simulated scenes that the finished model is scored on, for its card."""
