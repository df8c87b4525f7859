"""Everything that decides a model's weights."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from ..errors import SonarError
from ..settings.base import Settings
from ..settings.options import GeometryOptions
from ..settings.parsing import Count, Limits, Natural, Positive, not_empty
from ..sim.config import SimConfig

_WARM_UP_STEPS = 150


def _geometry_options(name: str, given: dict[str, Any]) -> dict[str, Any]:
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
    """A short warm-up; then down to nothing in a line, or to a twentieth exponentially."""
    progress = step / steps
    fall = 0.05**progress if decay == "exponential" else min(1.0, (1 - progress) / 0.7)
    return float(fall * min(1.0, (step + 1) / min(_WARM_UP_STEPS, 1 + steps / 10)))


@dataclass(frozen=True)
class Recipe(Settings):
    """What the training loop needs."""

    steps: Count = 4000
    batch: Annotated[int, Limits(1, 1024)] = 16
    learning_rate: Positive = 2e-3
    decay: Literal["linear", "exponential"] = "linear"
    seed: Natural = 0
    simulation: SimConfig = field(default_factory=SimConfig)

    @property
    def all_steps(self) -> int:
        return self.steps

    def rate_factor(self, step: int) -> float:
        return rate_schedule(step, self.steps, self.decay)
