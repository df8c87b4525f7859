"""Everything that decides a model's weights."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, model_validator

from ..errors import SonarError
from ..options import GeometryOptions
from ..settings import Settings
from ..sim.config import Share, SimConfig

_WARM_UP_STEPS = 150
_FINISHING_RATE = 0.1


def _parsed(geometry: dict[str, Any]) -> dict[str, Any]:
    try:
        options = GeometryOptions.of(geometry)
    except SonarError as error:
        raise ValueError(error) from None
    return {name: getattr(options, name) for name in geometry}


Side = Annotated[int, Field(ge=96, le=2048, multiple_of=32)]
Geometry = Annotated[dict[str, Any], AfterValidator(_parsed)]


def _schedule(step: int, steps: int, decay: str) -> float:
    """A short warm-up; then down to nothing in a line, or to a twentieth exponentially."""
    progress = step / steps
    fall = 0.05**progress if decay == "exponential" else min(1.0, (1 - progress) / 0.7)
    return float(fall * min(1.0, (step + 1) / min(_WARM_UP_STEPS, 1 + steps / 10)))


class Augmentation(Settings):
    """Translation comes from where the crop falls."""

    flip: Share = 0.5
    invert: Share | None = None
    """By default 0.5 for a depth camera's base images, and otherwise 0."""
    scale: float = Field(1.3, ge=1, le=3)
    rotation_deg: float = Field(12, ge=0, le=180)
    zoomed: Share = 0.0
    """The share of simulated scenes drawn on a canvas half as large again."""
    wrong_geometry: Share = 0.12
    """The share of simulated scenes drawn with an assumed near range, half of them with a wrong
    aperture too, as when those are not given."""
    graticule: Share = 0.0
    """The share of simulated scenes that get a viewer's rings and text in one ping."""


class Labelled(Settings):
    folders: tuple[str, ...] = Field(min_length=1)
    format: Literal["auto", "coco", "cvat", "voc", "labelme", "yolo", "masks"] = "auto"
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

    @property
    def all_steps(self) -> int:
        return self.steps

    def rate_factor(self, step: int) -> float:
        return _schedule(step, self.steps, self.decay)


class DetectorRecipe(Recipe):
    steps: int = Field(4000, ge=0)
    """With none, the weights of `start_from` are kept, under this recipe's other settings."""
    preset: Literal["fast", "accurate", "paper", "resnet18", "resnet50"] = "fast"
    imagenet: bool = True
    """Whether a ResNet starts from ImageNet weights."""
    start_from: str | None = None
    """A model of the same preset to fine-tune."""
    frozen: tuple[str, ...] = ()
    """Layers that keep their weights, by the start of their names."""
    proposals: int = Field(12, ge=1, le=100)
    """That the second stage learns from, in each crop."""
    close_ups: int = Field(0, ge=0, le=256)
    """Further close-ups that it learns from, for each crop."""
    canvas: tuple[Side, Side] = (320, 512)
    crop: tuple[Side, Side] = (192, 160)
    finishing_share: Share = 0.02
    """Extra steps on whole canvases, where the network sees farther than in any crop."""
    finishing_batch: int = Field(8, ge=1, le=1024)
    optimiser: Literal["muon", "adam"] = "muon"
    weight_decay: float | None = Field(None, ge=0)
    """By default 0.05 for Muon. Adam adds it to the gradient, where far less is usual: none."""
    augmentation: Augmentation = Augmentation()
    min_visibility: dict[str, Share] = Field(default_factory=dict)
    """By class: a simulated target of which less shows is neither learnt nor background."""
    looks: int = Field(2, ge=1, le=16)
    """Pings made of each scene, each with its own noise and display."""
    crops: int = Field(4, ge=1, le=64)
    """Cut from each ping. More of either spares the simulator, which a GPU outruns."""
    reuse: int = Field(1, ge=1, le=64)
    """How many times each crop is learnt from, on average. Above 1, batches are drawn from a
    replay buffer of recent crops."""
    style: str | None = None
    """Given to the simulated pings."""
    pings: int | None = Field(None, ge=1, le=20_000)
    """Simulate this many once, and not afresh for every step. With a style the default is 2000."""
    labelled: Labelled | None = None
    thresholds: dict[str, Annotated[float, Field(gt=0, lt=1)]] = Field(default_factory=dict)
    """By class, the network's score that the model reports as 0.5."""
    sure_scores: dict[str, Share] = Field(default_factory=dict)
    """By class, the reported score from which a contact gets that name, where it is not 0.5."""
    sizes: dict[str, tuple[float, float]] = Field(default_factory=dict)
    """By class, the shortest and longest that its box can be, in metres."""
    int8: bool = False
    """Whether the graph for the CPU computes in eight bits."""
    half_weights: bool = False
    """Whether weights are stored in 16 bits."""
    test_scenes: int = Field(500, ge=0)
    """Unseen simulated scenes that the finished model is scored on, for its card."""

    @model_validator(mode="after")
    def _can_be_followed(self) -> DetectorRecipe:
        if not (self.steps or self.start_from):
            raise ValueError("0 steps need start_from")
        for name, (low, high) in self.sizes.items():
            if not 0 <= low < high:
                raise ValueError(f"the sizes of {name} must rise from 0 or more")
        if self.batch % self.reuse or (self.finishing_share and self.finishing_batch % self.reuse):
            raise ValueError("batch and finishing_batch must be multiples of reuse")
        if self.close_ups and self.preset not in ("fast", "accurate"):
            raise ValueError(f"preset {self.preset} takes no close_ups")
        return self

    @property
    def all_steps(self) -> int:
        return round(self.steps * (1 + self.finishing_share))

    def rate_factor(self, step: int) -> float:
        if step < self.steps:
            return super().rate_factor(step)
        return _FINISHING_RATE * _schedule(step - self.steps, self.all_steps - self.steps, "linear")
