"""Everything that decides an adapted model's weights."""

from dataclasses import dataclass, field
from typing import Annotated

from ...settings.parsing import Count, Limits, Share
from ..detector.recipe import DetectorRecipe
from ..recipe import GeometrySettings


@dataclass(frozen=True)
class AdaptRecipe(DetectorRecipe):
    """`steps` counts all rounds."""

    start_from: str = "fast"
    steps: Count = 600
    style: None = None
    pings: None = None
    """It simulates afresh, with the recording's own look."""
    recordings: tuple[str, ...] = ()
    topic: str | None = None
    geometry: GeometrySettings = field(default_factory=dict)
    frames: Annotated[int, Limits(1, 5000)] = 240
    """The most that are kept, spread evenly over the recordings."""
    rounds: Annotated[int, Limits(1, 20)] = 4
    """The first sees no unlabelled frame. Each later one learns from what the last finds there."""
    recorded_share: Share = 0.3
    """Of a later round's pictures: frames as they are."""
    laid_in_share: Share = 0.35
    """Frames with simulated objects in them."""
    sure: Share = 0.4
    """A box in a frame is taken as true if it scores this much, and is among its class's best."""
    unsure: Share = 0.1
    """A box with less objectness is background. One with more stays a contact."""
