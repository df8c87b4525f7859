"""Defines `Track`, the estimate of one object from many pings, and its filters."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ..navigation.georeference import Location
from ..sonar import OBJECT, Detection, Frame
from .measurements import Measurement

# At this squared Mahalanobis distance the object has probably moved, so the weight of earlier
# measurements falls to 1/e.
_FORGET_DISTANCE = 6.0
# The weight of a vote for `object`. An object is often too far off or at too poor an aspect to be
# classified, so such pings say little.
_UNNAMED_VOTE = 0.2
# The gains of the alpha-beta filter that runs in the sonar's frame.
_POSITION_GAIN, _VELOCITY_GAIN = 0.7, 0.2


class ReferenceFrame(NamedTuple):
    """The frame that positions are in: a world frame or the sonar's, in metres or not."""

    frame_id: str
    is_world: bool
    is_metric: bool


@dataclass(frozen=True, eq=False)
class Track:
    """The estimate of one object's position and class. Each update returns a new track.

    `position`, its 3x3 `covariance` and `size` are in the frame `reference`, in metres if that is
    metric.
    """

    serial: int
    """A number that identifies the track from its start, whether or not it is confirmed."""
    reference: ReferenceFrame
    position: np.ndarray
    covariance: np.ndarray
    velocity: np.ndarray
    """The drift through the sonar's frame, in lengths a second. In a world frame it is zero."""
    size: float
    first: Frame
    """The frame in which the object was first detected, without its ping."""
    last: Frame
    """The frame in which the object was last detected, without its ping."""
    seen_at: float
    """The time of the last detection, in seconds on the tracker's clock."""
    id: int | None = None
    """The id that users see, or None until the track is confirmed."""
    pings: int = 0
    """The number of pings in which the object was detected."""
    weight: float = 0.0
    """The weight of the measurements so far, against which `fused` weighs a new one."""
    evidence: dict[str, float] = field(default_factory=dict)
    """The evidence toward confirmation, for each class."""
    votes: dict[str, float] = field(default_factory=dict)
    """The sum of the detections' scores, for each class."""
    scores: dict[str, float] = field(default_factory=dict)
    """The best score of any detection, for each class."""

    @property
    def label(self) -> str:
        """The class with most votes. A named class beats `object` unless it was rarely given."""
        weights = {name: _UNNAMED_VOTE if name == OBJECT else 1 for name in self.votes}
        return max(self.votes, key=lambda name: weights[name] * self.votes[name])

    @property
    def score(self) -> float:
        """The best score of any detection of the track's class."""
        return self.scores[self.label]

    @property
    def on_earth(self) -> Location | None:
        """The object's latitude and longitude, or None without a world frame and fixes.

        The location uses every fix so far, and so may improve after the track has ended.
        """
        place = self.last.place
        if not (self.reference.is_world and place and place.earth):
            return None
        variance = float(np.linalg.eigvalsh(self.covariance[:2, :2])[-1])
        return place.earth.locate(self.position, place.progress, variance)

    def share(self, label: str) -> float:
        """Returns the share of the votes that agree with this class. `object` agrees with any."""
        if label == OBJECT:
            return 1.0
        return (self.votes.get(label, 0) + self.votes.get(OBJECT, 0)) / sum(self.votes.values())

    def with_votes(self, detections: Sequence[Detection]) -> Track:
        """Returns the track with the classes and scores of one more ping's detections counted."""
        votes, scores = dict(self.votes), dict(self.scores)
        for each in detections:
            votes[each.label] = votes.get(each.label, 0) + each.score
            scores[each.label] = max(scores.get(each.label, 0), each.score)
        return replace(self, votes=votes, scores=scores, pings=self.pings + 1)

    def fused(self, measurement: Measurement, distance: float) -> Track:
        """Returns a track in a world frame, updated with a measurement by covariance intersection.

        Pings from nearly one place share their errors, so many of them are no surer than one.
        `distance` is the measurement's squared Mahalanobis distance from the track.
        """
        past = self.weight * math.exp(-((distance / _FORGET_DISTANCE) ** 2))
        weight = past + measurement.detection.score**2
        share = measurement.detection.score**2 / weight
        old, new = np.linalg.inv([self.covariance, measurement.covariance])
        covariance = np.linalg.inv(old + share * (new - old))
        position = self.position + share * covariance @ new @ (measurement.position - self.position)
        size = self.size + share * (measurement.size - self.size)
        return replace(self, position=position, covariance=covariance, size=size, weight=weight)

    def filtered(self, measurement: Measurement, seconds: float) -> Track:
        """Returns a track in the sonar's frame, updated with a measurement `seconds` later.

        Everything drifts through that frame as the vehicle moves, so an alpha-beta filter is used.
        """
        expected = self.position + self.velocity * seconds
        residual = measurement.position - expected
        return replace(
            self,
            position=expected + _POSITION_GAIN * residual,
            velocity=self.velocity + _VELOCITY_GAIN * residual / max(seconds, 0.1),
            covariance=measurement.covariance,
            size=(self.size + measurement.size) / 2,
        )
