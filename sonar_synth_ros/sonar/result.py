"""A result: everything that was found in one frame."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..errors import SonarError
from . import Cfar, Detection, Frame, Ping

if TYPE_CHECKING:
    from ..track import Measurement, Track


@dataclass(frozen=True, eq=False)
class Result:
    """The detections, CFAR mask and tracks of one frame.

    Boxes and mask are in the pixels of the input as it arrived. Only a `Pipeline` fills in the
    tracks. A frame that could not be read has a result with no detections.
    """

    frame: Frame
    detections: Sequence[Detection] = ()
    """What is reported, best first."""
    faint: Sequence[Detection] = ()
    """Detections that score a little too low to report. They still support tracks."""
    cfar: Cfar = field(default_factory=Cfar)
    scored_as: Callable[[str, float], list[Detection]] = lambda _name, _min_score: []
    """Takes a class and a lowest score, and returns what `classes=NAME` would have given, without
    running the network again. For `object` that is every contact, scored by its objectness."""
    measurements: Sequence[Measurement] = ()
    """For each detection, its position and covariance in the ping's own frame."""
    tracks: Sequence[Track] = ()
    """For each detection, the track that it belongs to."""
    ended_tracks: Sequence[Track] = ()
    """The tracks that ended at this frame."""

    @property
    def ping(self) -> Ping:
        """The frame's ping. It raises the frame's error if there is none."""
        if self.frame.ping is None:
            raise SonarError(f"frame {self.frame.name}: {self.frame.error}")
        return self.frame.ping

    @property
    def ids(self) -> list[int | None]:
        """For each detection, the id of its track, or None while that is not confirmed."""
        return [track.id for track in self.tracks]

    @cached_property
    def mask(self) -> np.ndarray:
        """The CFAR mask: 255 on echoes and 0 elsewhere. It is made when first asked for."""
        return self.cfar.mask(self.ping)


Sink = Callable[[Result], object]
"""Takes each frame's result in turn, to write or show it."""
