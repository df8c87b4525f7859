"""Turns the network's output into one contact for each object, named if its class is likely."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..sonar import OBJECT
from .model import Model
from .suppression import duplicates, non_maximum_suppression

_NAMING_SCORE = 0.5
"""The default class score from which a contact is named, however low `min_score` is."""
# A contact that reaches this share of its reporting threshold is faint: it still supports a track.
_FAINT_SHARE = 0.3
# A contact's objectness is at least this share of its best class score. So a dim object that is
# likely a person, whose threshold is low, stays a contact.
_CLASS_WEIGHT = 0.8
# A contact lists at most this many other classes, each with at least this score.
_MAX_RUNNERS_UP, _MIN_RUNNER_UP_SCORE = 3, 0.05


class Candidates(NamedTuple):
    """The raw detections: outlines (count, 8) on a canvas, and scores (count, classes)."""

    outlines: np.ndarray
    scores: np.ndarray

    @staticmethod
    def of_rows(rows: Sequence[np.ndarray], class_count: int) -> Candidates:
        """Builds candidates from a runtime's outlines, scores and class indices.

        Neighbouring rows with the same outline are one candidate's scores for several classes.
        """
        outlines, scores, classes = rows
        is_first = np.ones(len(outlines), bool)
        is_first[1:] = (outlines[1:] != outlines[:-1]).any(axis=1)
        table = np.zeros((np.count_nonzero(is_first), class_count))
        np.maximum.at(table, (is_first.cumsum() - 1, classes), scores)
        return Candidates(outlines[is_first].astype(float), table)


class Contact(NamedTuple):
    """One detected object, with its outline in the canvas's pixels.

    Its `label`, `score`, `objectness` and `runners_up` are as in `Detection`.
    """

    outline: np.ndarray
    label: str
    score: float
    objectness: float
    runners_up: tuple[tuple[str, float], ...]
    is_faint: bool
    """Whether it scores a little too low to report."""


@dataclass(frozen=True)
class Selection:
    """Labels a model's candidates, applies the score thresholds, and suppresses duplicates."""

    model: Model
    classes: tuple[str, ...]
    """The classes to report. `object`, if it is one, labels the contacts of no likely class."""
    min_score: float
    min_scores: Mapping[str, float] = field(default_factory=dict)
    """The thresholds that replace `min_score`, by class."""

    def _threshold(self, name: str, has_fallback: bool) -> float:
        """Returns the lowest score that reports a class, or infinity if it is not wanted."""
        usual = self.min_score
        if has_fallback and name != OBJECT:
            usual = max(usual, self.model.sure_scores.get(name, _NAMING_SCORE))
        return self.min_scores.get(name, usual) if name in self.classes else np.inf

    def __call__(self, candidates: Candidates) -> list[Contact]:
        """Returns the contacts, best first. The candidates' scores must be calibrated."""
        names, scores = self.model.classes, candidates.scores.copy()
        if self.model.has_objectness:
            scores[:, -1] = np.maximum(scores[:, -1], _CLASS_WEIGHT * scores.max(axis=1))
        has_fallback = self.model.has_objectness and OBJECT in self.classes
        thresholds = np.array([self._threshold(name, has_fallback) for name in names])
        is_wanted = np.isfinite(thresholds)
        # A class that reaches its own threshold comes before any that does not, and `object` falls
        # between the two.
        priority = np.where(is_wanted, scores + (scores >= thresholds), -1)
        if has_fallback:
            priority[:, -1] = 1 - 1e-9
        labels = priority.argmax(axis=1)
        score = scores[np.arange(len(scores)), labels]
        any_class = scores[:, -1] if self.model.has_objectness else scores.max(1)
        # Each class is scaled by its own threshold, so a name can outscore the objectness.
        objectness = np.maximum(score, any_class)
        is_faint = score < thresholds[labels]
        rank = (objectness if has_fallback else score) - is_faint
        order = np.argsort(-rank, kind="stable")
        order = order[((score >= _FAINT_SHARE * thresholds[labels]) & (score > 0))[order]]
        is_named = (score >= _NAMING_SCORE) & ((labels < len(names) - 1) | (not has_fallback))
        kept = order[_distinct(candidates.outlines[order, :4], labels[order], is_named[order])]
        shown = is_wanted & [not has_fallback or name != OBJECT for name in names]
        return [
            Contact(
                candidates.outlines[row],
                names[labels[row]],
                float(score[row]),
                float(objectness[row]),
                _runners_up(names, scores[row].clip(max=score[row]) * shown, labels[row]),
                bool(is_faint[row]),
            )
            for row in kept[np.argsort(-score[kept], kind="stable")].tolist()
        ]


def _distinct(boxes: np.ndarray, labels: np.ndarray, is_named: np.ndarray) -> np.ndarray:
    """Returns which of the boxes, sorted best first, non-maximum suppression keeps.

    A box within another is a part of it, unless the two are surely of different classes.
    """
    overlapping, nested = duplicates(boxes)
    differ = (labels[:, None] != labels) & is_named[:, None] & is_named
    suppresses = np.triu(overlapping | (nested & ~differ), 1)
    return non_maximum_suppression(suppresses.astype(float)) > 0 if len(boxes) else is_named


def _runners_up(
    names: Sequence[str], scores: np.ndarray, label: int
) -> tuple[tuple[str, float], ...]:
    """Returns the likeliest classes other than `label`, with their scores, best first."""
    others = [
        (name, score)
        for index, (name, score) in enumerate(zip(names, scores.tolist(), strict=True))
        if index != label and score >= _MIN_RUNNER_UP_SCORE
    ]
    return tuple(sorted(others, key=lambda pair: -pair[1])[:_MAX_RUNNERS_UP])
