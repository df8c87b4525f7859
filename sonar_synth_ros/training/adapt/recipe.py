"""Defines the recipe of `adapt`, which holds all the settings that decide the model's weights."""

from dataclasses import dataclass, field
from typing import Annotated

from ...settings.parsing import Count, Limits, Share
from ..detector.recipe import DetectorRecipe
from ..recipe import GeometrySettings


@dataclass(frozen=True)
class AdaptRecipe(DetectorRecipe):
    """A detector's recipe with the settings of self-training.

    `steps` is the total of all rounds.
    """

    start_from: str = "fast"
    steps: Count = 600
    synchronised: bool = False
    style: None = None
    pings: None = None
    """Neither `style` nor `pings` can be set, since adaptation simulates afresh, with the
    recording's own look."""
    recordings: tuple[str, ...] = ()
    topic: str | None = None
    geometry: GeometrySettings = field(default_factory=dict)
    frames: Annotated[int, Limits(1, 5000)] = 240
    """The most real frames that are kept, spread evenly over the recordings."""
    rounds: Annotated[int, Limits(1, 20)] = 4
    """The number of rounds. The first learns from no unlabelled frame. Each later one learns from
    the pseudo-labels that the round before it gives them."""
    recorded_share: Share = 0.3
    """The share of a later round's pictures that are recorded frames as they are."""
    laid_in_share: Share = 0.35
    """The share of a round's pictures that are real frames with simulated objects added."""
    sure: Share = 0.4
    """The lowest score at which a box is pseudo-labelled with its class. It must also be among that
    class's best."""
    unsure: Share = 0.1
    """The lowest objectness at which a box stays a contact. A box with less is background."""
