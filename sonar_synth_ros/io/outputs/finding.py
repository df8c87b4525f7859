"""One frame and what was found in it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...sonar import Detection
from ...track import Tracked
from ..overlay import draw_overlay
from ..recording import Frame


@dataclass(frozen=True, eq=False)
class Finding:
    """The mask and the overlay are made only for an output that wants them."""

    index: int
    frame: Frame
    detections: Sequence[Detection] = ()
    make_mask: Callable[[], np.ndarray] | None = None
    tracked: Tracked = field(default_factory=Tracked)

    @property
    def time(self) -> int:
        return self.frame.time(self.index)

    @cached_property
    def mask(self) -> np.ndarray | None:
        return self.make_mask() if self.make_mask else None

    @cached_property
    def overlay(self) -> np.ndarray | None:
        ping = self.frame.ping
        return draw_overlay(ping, self.detections, self.tracked.ids) if ping else None


Sink = Callable[[Finding], object]
