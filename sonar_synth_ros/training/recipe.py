"""Defines the base of every recipe, which holds all the settings that decide a model's weights."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from ..errors import SonarError
from ..settings.base import Settings
from ..settings.options import GeometryOptions
from ..settings.parsing import Count, Limits, Natural, Positive, not_empty
from ..sim.config import SimConfig

# The learning rate rises over this many steps, or over a tenth of a shorter run.
_WARM_UP_STEPS = 150
# Exponential decay ends at this share of the peak learning rate.
_FINAL_RATE = 0.05
# Linear decay takes this last share of the steps.
_DECAY_SHARE = 0.7


def _geometry_options(name: str, given: dict[str, Any]) -> dict[str, Any]:
    """Checks a recipe's geometry options, and returns the parsed values of those that are given."""
    options = GeometryOptions.checked(given, name)
    return {key: getattr(options, key) for key in given}


def _multiple_of_32(name: str, pixels: int) -> int:
    if pixels % 32:
        raise SonarError(f"{name} takes multiples of 32, not {pixels}")
    return pixels


Side = Annotated[int, Limits(96, 2048), _multiple_of_32]
Inputs = Annotated[tuple[str, ...], not_empty]
GeometrySettings = Annotated[dict[str, Any], _geometry_options]


def rate_schedule(step: int, steps: int, decay: str) -> float:
    """Returns the learning rate at `step` of `steps`, as a share of its peak.

    After a short warm-up, a `linear` decay holds the peak and then falls to zero. An `exponential`
    decay falls to a twentieth.
    """
    progress = step / steps
    linear = min(1.0, (1 - progress) / _DECAY_SHARE)
    fall = _FINAL_RATE**progress if decay == "exponential" else linear
    return float(fall * min(1.0, (step + 1) / min(_WARM_UP_STEPS, 1 + steps / 10)))


@dataclass(frozen=True)
class Recipe(Settings):
    """The settings that the training loop needs, whatever the model."""

    steps: Count = 4000
    batch: Annotated[int, Limits(1, 1024)] = 16
    learning_rate: Positive = 2e-3
    decay: Literal["linear", "exponential"] = "linear"
    seed: Natural = 0
    simulation: SimConfig = field(default_factory=SimConfig)

    @property
    def all_steps(self) -> int:
        """The number of steps in the whole run, with any that a subclass adds to `steps`."""
        return self.steps

    def rate_factor(self, step: int) -> float:
        """Returns the learning rate at a step, as a share of `learning_rate`."""
        return rate_schedule(step, self.steps, self.decay)
