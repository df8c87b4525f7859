"""Defines a detector's recipe, which holds all the settings that decide its weights."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from ...errors import SonarError
from ...settings.base import Settings
from ...settings.options import LabelFormat
from ...settings.parsing import Limits, Natural, NonNegative, Positive, Share
from ..recipe import GeometrySettings, Inputs, Recipe, Side, rate_schedule

# The peak learning rate of the finishing steps, as a share of `learning_rate`.
_FINISHING_RATE = 0.1
_Threshold = Annotated[float, Limits(0, 1, exclusive=True)]


@dataclass(frozen=True)
class Augmentation(Settings):
    """The random changes to training pictures. Translation comes from where each crop falls."""

    flip: Share = 0.5
    invert: Share | None = None
    """The share of crops that are inverted. By default it is 0.5 for a depth camera's base images,
    and otherwise 0."""
    scale: Annotated[float, Limits(1, 3)] = 1.3
    rotation_deg: Annotated[float, Limits(0, 180)] = 12
    zoomed: Share = 0.0
    """The share of simulated scenes that are drawn on a canvas half as large again."""
    wrong_geometry: Share = 0.12
    """The share of simulated scenes that are drawn with an assumed near range, as when none is
    given. Half of those have a wrong aperture too."""
    graticule: Share = 0.0
    """The share of simulated scenes that get a viewer's rings and text in one ping."""


@dataclass(frozen=True)
class Labelled(Settings):
    """The labelled folders that a detector learns from, and how they are read."""

    folders: Inputs = ()
    format: LabelFormat = "auto"
    map: dict[str, str] = field(default_factory=dict)
    """New names for the labels' classes, by their old names."""
    classes: tuple[str, ...] = ()
    """The classes to learn. If it is empty, all are learnt."""
    geometry: GeometrySettings = field(default_factory=dict)
    share: Annotated[Positive, Limits(0, 1)] = 1.0
    """The share of the training pictures that come from these folders. The rest are simulated."""


@dataclass(frozen=True)
class DetectorRecipe(Recipe):
    """All the settings that decide a detector's weights."""

    steps: Natural = 4000
    """The number of steps on crops. With 0, the weights of `start_from` are kept, under this
    recipe's other settings."""
    preset: Literal["fast", "accurate", "paper", "resnet18", "resnet50"] = "fast"
    imagenet: bool = True
    """Whether a ResNet starts from ImageNet weights."""
    start_from: str | None = None
    """A model of the same preset to fine-tune."""
    frozen: tuple[str, ...] = ()
    """The layers that keep their weights, each given by the start of its name."""
    proposals: Annotated[int, Limits(1, 100)] = 12
    """The number of proposals in each crop that the second stage learns from."""
    close_ups: Annotated[int, Limits(0, 256)] = 0
    """The number of close-ups, for each crop, that the second stage also learns from."""
    canvas: tuple[Side, Side] = (320, 512)
    """The height and width of the network's input in use, in pixels."""
    crop: tuple[Side, Side] = (192, 160)
    """The height and width of a training crop, in pixels."""
    finishing_share: Share = 0.02
    """The number of finishing steps, as a share of `steps`. They follow on whole canvases, where
    the network sees farther than in any crop."""
    finishing_batch: Annotated[int, Limits(1, 1024)] = 8
    optimiser: Literal["muon", "adam"] = "muon"
    weight_decay: NonNegative | None = None
    """The weight decay. By default it is 0.05 for Muon, and 0 for Adam, which adds it to the
    gradient and so usually takes far less."""
    augmentation: Augmentation = field(default_factory=Augmentation)
    min_visibility: dict[str, Share] = field(default_factory=dict)
    """By class, the share of a simulated target that must be visible for its class to be learnt. A
    target that shows less is learnt as a contact of no particular class."""
    looks: Annotated[int, Limits(1, 16)] = 2
    """The number of pings that are made of each scene, each with its own noise and display."""
    crops: Annotated[int, Limits(1, 64)] = 4
    """The number of crops that are cut from each ping. More crops or more looks spare the
    simulator, which a GPU outruns."""
    synchronised: bool = True
    """Whether several processes learn exactly what one would. Without it, each normalises its own
    part of a batch, which is faster on a CPU."""
    style: str | None = None
    """The style that is applied to the simulated pings."""
    pings: Annotated[int, Limits(1, 20_000)] | None = None
    """If it is set, this many pings are simulated once, and not afresh for every step. With a style
    the default is 2000."""
    labelled: Labelled | None = None
    thresholds: dict[str, _Threshold] = field(default_factory=dict)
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
    """The number of unseen simulated scenes that the finished model is scored on, for its card."""

    def check(self) -> None:
        if not (self.steps or self.start_from):
            raise SonarError("0 steps need start_from")
        for name, (low, high) in self.sizes.items():
            if not 0 <= low < high:
                raise SonarError(f"the sizes of {name} must rise from 0 or more")
        if self.close_ups and self.preset not in ("fast", "accurate"):
            raise SonarError(f"preset {self.preset} takes no close_ups")

    @property
    def all_steps(self) -> int:
        """The number of steps on crops and finishing steps together."""
        return round(self.steps * (1 + self.finishing_share))

    def rate_factor(self, step: int) -> float:
        """Returns a step's share of `learning_rate`. Finishing steps have their own schedule."""
        if step < self.steps:
            return super().rate_factor(step)
        finishing_steps = self.all_steps - self.steps
        return _FINISHING_RATE * rate_schedule(step - self.steps, finishing_steps, "linear")
