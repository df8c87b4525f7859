"""One object, as many pings have shown it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ..navigation.georeference import Location
from ..sonar import OBJECT, Detection, Frame
from .measurements import Measurement

# A squared Mahalanobis distance at which a contact outweighs the past: the object has moved.
_SURPRISE = 6.0
# An object is often too far off or badly turned to be named, so such pings say little.
_UNNAMED_VOTE = 0.2
_POSITION_GAIN, _VELOCITY_GAIN = 0.7, 0.2


class ReferenceFrame(NamedTuple):
    """What positions are measured in."""

    frame_id: str
    is_world: bool
    is_metric: bool


@dataclass(frozen=True, eq=False)
class Track:
    serial: int
    reference: ReferenceFrame
    position: np.ndarray
    covariance: np.ndarray
    velocity: np.ndarray
    """How it drifts through the sonar's frame. In a world frame it is zero."""
    size: float
    first: Frame
    last: Frame
    seen_at: float
    """By the tracker's clock."""
    id: int | None = None
    """Given once it is confirmed."""
    pings: int = 0
    weight: float = 0.0
    evidence: dict[str, float] = field(default_factory=dict)
    """By class, toward confirmation."""
    votes: dict[str, float] = field(default_factory=dict)
    """By class, the sum of its scores."""
    scores: dict[str, float] = field(default_factory=dict)
    """By class, its best score."""

    @property
    def label(self) -> str:
        """The class with most votes. A name beats `object` unless it was rarely given."""
        weights = {name: _UNNAMED_VOTE if name == OBJECT else 1 for name in self.votes}
        return max(self.votes, key=lambda name: weights[name] * self.votes[name])

    @property
    def score(self) -> float:
        return self.scores[self.label]

    @property
    def on_earth(self) -> Location | None:
        """It uses every fix so far, and so may improve after the track has ended."""
        place = self.last.place
        if not (self.reference.is_world and place and place.earth):
            return None
        variance = float(np.linalg.eigvalsh(self.covariance[:2, :2])[-1])
        return place.earth.locate(self.position, place.progress, variance)

    def share(self, label: str) -> float:
        """The share of its votes that a contact of this class agrees with. `object` suits any."""
        if label == OBJECT:
            return 1.0
        return (self.votes.get(label, 0) + self.votes.get(OBJECT, 0)) / sum(self.votes.values())

    def voted(self, readings: Sequence[Detection]) -> Track:
        votes, scores = dict(self.votes), dict(self.scores)
        for each in readings:
            votes[each.label] = votes.get(each.label, 0) + each.score
            scores[each.label] = max(scores.get(each.label, 0), each.score)
        return replace(self, votes=votes, scores=scores, pings=self.pings + 1)

    def fused(self, measurement: Measurement, distance: float) -> Track:
        """In a world frame, by covariance intersection: pings that look from nearly one place
        share their errors, so many of them are no surer than one."""
        past, added = (
            self.weight * math.exp(-((distance / _SURPRISE) ** 2)),
            measurement.detection.score,
        )
        share = added**2 / (past + added**2)
        old, new = np.linalg.inv([self.covariance, measurement.covariance])
        covariance = np.linalg.inv(old + share * (new - old))
        position = self.position + share * covariance @ new @ (measurement.position - self.position)
        size = self.size + share * (measurement.size - self.size)
        return replace(
            self, position=position, covariance=covariance, size=size, weight=past + added**2
        )

    def followed(self, measurement: Measurement, seconds: float) -> Track:
        """In the sonar's frame, where everything drifts as the vehicle moves."""
        expected = self.position + self.velocity * seconds
        miss = measurement.position - expected
        return replace(
            self,
            position=expected + _POSITION_GAIN * miss,
            velocity=self.velocity + _VELOCITY_GAIN * miss / max(seconds, 0.1),
            covariance=measurement.covariance,
            size=(self.size + measurement.size) / 2,
        )
