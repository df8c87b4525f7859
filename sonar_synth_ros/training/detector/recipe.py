"""The recipe of a detector: everything that decides its weights."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from ...errors import SonarError
from ...settings.base import Settings
from ...settings.options import LabelFormat
from ...settings.parsing import Limits, Natural, NonNegative, Positive, Share
from ..recipe import GeometrySettings, Inputs, Recipe, Side, rate_schedule

_FINISHING_RATE = 0.1


@dataclass(frozen=True)
class Augmentation(Settings):
    """Translation comes from where the crop falls."""

    flip: Share = 0.5
    invert: Share | None = None
    """By default 0.5 for a depth camera's base images, and otherwise 0."""
    scale: Annotated[float, Limits(1, 3)] = 1.3
    rotation_deg: Annotated[float, Limits(0, 180)] = 12
    zoomed: Share = 0.0
    """The share of simulated scenes drawn on a canvas half as large again."""
    wrong_geometry: Share = 0.12
    """The share of simulated scenes drawn with an assumed near range, half of them with a wrong
    aperture too, as when those are not given."""
    graticule: Share = 0.0
    """The share of simulated scenes that get a viewer's rings and text in one ping."""


@dataclass(frozen=True)
class Labelled(Settings):
    folders: Inputs = ()
    format: LabelFormat = "auto"
    map: dict[str, str] = field(default_factory=dict)
    classes: tuple[str, ...] = ()
    """Those to learn; none means all."""
    geometry: GeometrySettings = field(default_factory=dict)
    share: Annotated[Positive, Limits(0, 1)] = 1.0
    """Of the training pictures; the rest are simulated."""


@dataclass(frozen=True)
class DetectorRecipe(Recipe):
    steps: Natural = 4000
    """With none, the weights of `start_from` are kept, under this recipe's other settings."""
    preset: Literal["fast", "accurate", "paper", "resnet18", "resnet50"] = "fast"
    imagenet: bool = True
    """Whether a ResNet starts from ImageNet weights."""
    start_from: str | None = None
    """A model of the same preset to fine-tune."""
    frozen: tuple[str, ...] = ()
    """Layers that keep their weights, by the start of their names."""
    proposals: Annotated[int, Limits(1, 100)] = 12
    """That the second stage learns from, in each crop."""
    close_ups: Annotated[int, Limits(0, 256)] = 0
    """Further close-ups that it learns from, for each crop."""
    canvas: tuple[Side, Side] = (320, 512)
    crop: tuple[Side, Side] = (192, 160)
    finishing_share: Share = 0.02
    """Extra steps on whole canvases, where the network sees farther than in any crop."""
    finishing_batch: Annotated[int, Limits(1, 1024)] = 8
    optimiser: Literal["muon", "adam"] = "muon"
    weight_decay: NonNegative | None = None
    """By default 0.05 for Muon. Adam adds it to the gradient, where far less is usual: none."""
    augmentation: Augmentation = field(default_factory=Augmentation)
    min_visibility: dict[str, Share] = field(default_factory=dict)
    """By class: a simulated target of which less shows is neither learnt nor background."""
    looks: Annotated[int, Limits(1, 16)] = 2
    """Pings made of each scene, each with its own noise and display."""
    crops: Annotated[int, Limits(1, 64)] = 4
    """Cut from each ping. More of either spares the simulator, which a GPU outruns."""
    reuse: Annotated[int, Limits(1, 64)] = 1
    """How many times each crop is learnt from, on average. Above 1, batches are drawn from a
    replay buffer of recent crops."""
    style: str | None = None
    """Given to the simulated pings."""
    pings: Annotated[int, Limits(1, 20_000)] | None = None
    """Simulate this many once, and not afresh for every step. With a style the default is 2000."""
    labelled: Labelled | None = None
    thresholds: dict[str, Annotated[float, Limits(0, 1, exclusive=True)]] = field(
        default_factory=dict
    )
    """By class, the network's score that the model reports as 0.5."""
    sure_scores: dict[str, Share] = field(default_factory=dict)
    """By class, the reported score from which a contact gets that name, where it is not 0.5."""
    sizes: dict[str, tuple[float, float]] = field(default_factory=dict)
    """By class, the shortest and longest that its box can be, in metres."""
    int8: bool = False
    """Whether the graph for the CPU computes in eight bits."""
    half_weights: bool = False
    """Whether weights are stored in 16 bits."""
    test_scenes: Natural = 500
    """Unseen simulated scenes that the finished model is scored on, for its card."""

    def check(self) -> None:
        if not (self.steps or self.start_from):
            raise SonarError("0 steps need start_from")
        for name, (low, high) in self.sizes.items():
            if not 0 <= low < high:
                raise SonarError(f"the sizes of {name} must rise from 0 or more")
        if self.batch % self.reuse or (self.finishing_share and self.finishing_batch % self.reuse):
            raise SonarError("batch and finishing_batch must be multiples of reuse")
        if self.close_ups and self.preset not in ("fast", "accurate"):
            raise SonarError(f"preset {self.preset} takes no close_ups")

    @property
    def all_steps(self) -> int:
        return round(self.steps * (1 + self.finishing_share))

    def rate_factor(self, step: int) -> float:
        if step < self.steps:
            return super().rate_factor(step)
        return _FINISHING_RATE * rate_schedule(
            step - self.steps, self.all_steps - self.steps, "linear"
        )
