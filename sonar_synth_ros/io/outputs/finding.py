"""One frame and what was found in it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...sonar import Detection
from ..overlay import draw_overlay
from ..recording import Frame


@dataclass(frozen=True, eq=False)
class Finding:
    """The mask and the overlay are made only for an output that wants them."""

    index: int
    frame: Frame
    detections: Sequence[Detection] = ()
    make_mask: Callable[[], np.ndarray] | None = None

    @property
    def time(self) -> int:
        return self.frame.time(self.index)

    @cached_property
    def mask(self) -> np.ndarray | None:
        return self.make_mask() if self.make_mask else None

    @cached_property
    def overlay(self) -> np.ndarray | None:
        return draw_overlay(self.frame.ping, self.detections) if self.frame.ping else None


Sink = Callable[[Finding], object]
