"""Everything that decides an adapted model's weights."""

from __future__ import annotations

from pydantic import Field

from ...sim.config import Share
from ..recipe import DetectorRecipe, Geometry


class AdaptRecipe(DetectorRecipe):
    """`steps` counts all rounds."""

    start_from: str = "fast"
    steps: int = Field(600, ge=1)
    style: None = None
    pings: None = None
    """It simulates afresh, with the recording's own look."""
    recordings: tuple[str, ...] = ()
    topic: str | None = None
    geometry: Geometry = Field(default_factory=dict)
    frames: int = Field(240, ge=1, le=5000)
    """The most that are kept, spread evenly over the recordings."""
    rounds: int = Field(4, ge=1, le=20)
    """The first sees no unlabelled frame. Each later one learns from what the last finds there."""
    recorded_share: Share = 0.3
    """Of a later round's pictures: frames as they are."""
    laid_in_share: Share = 0.35
    """Frames with simulated objects in them."""
    sure: Share = 0.4
    """A box in a frame is taken as true if it scores this much, and is among its class's best."""
    unsure: Share = 0.1
    """A box with less objectness is background. One with more stays a contact."""
