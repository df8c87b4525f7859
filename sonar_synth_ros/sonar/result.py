"""Defines `Result`, which holds everything that was found in one frame."""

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
    """The reported detections, best first."""
    faint: Sequence[Detection] = ()
    """The detections that score a little too low to report. They still support tracks."""
    cfar: Cfar = field(default_factory=Cfar)
    """The CFAR detector that makes `mask`."""
    scored_as: Callable[[str, float], list[Detection]] = lambda _name, _min_score: []
    """A function of a class name and a lowest score, which rescores the frame for that class.

    It returns what `classes=NAME` would have given, without running the network again. For `object`
    that is every contact, scored by its objectness.
    """
    measurements: Sequence[Measurement] = ()
    """The position and covariance of each detection, in the ping's own frame."""
    tracks: Sequence[Track] = ()
    """The track that each detection belongs to."""
    ended_tracks: Sequence[Track] = ()
    """The tracks that ended at this frame."""

    @property
    def ping(self) -> Ping:
        """The frame's ping. If there is none, asking for it raises the frame's error."""
        if self.frame.ping is None:
            raise SonarError(f"frame {self.frame.name}: {self.frame.error}")
        return self.frame.ping

    @property
    def ids(self) -> list[int | None]:
        """The id of each detection's track, or None while that track is not confirmed."""
        return [track.id for track in self.tracks]

    @cached_property
    def mask(self) -> np.ndarray:
        """The CFAR mask: 255 on echoes and 0 elsewhere. It is made when first asked for."""
        return self.cfar.mask(self.ping)


Sink = Callable[[Result], object]
"""A function that takes each frame's result in turn, to write or show it."""
