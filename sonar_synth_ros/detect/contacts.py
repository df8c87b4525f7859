"""From a network's rows to contacts: one for each object, with a name only where that is likely."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..sonar import OBJECT
from .model import Model
from .suppression import duplicates, non_maximum_suppression

SURE = 0.5
"""The usual class score from which a contact is named, however low `min_score` is."""
# Of its lowest score to report. A contact that reaches this share still helps a track.
_FAINT = 0.3
# A class's score counts this much as objectness. So a dim object that is likely a person, whose
# threshold is low, stays a contact.
_CLASS_WEIGHT = 0.8
_RUNNERS_UP, _LEAST_RUNNER_UP = 3, 0.05


class Candidates(NamedTuple):
    """Outlines (count, 8) on a canvas, and their scores (count, classes)."""

    outlines: np.ndarray
    scores: np.ndarray

    @staticmethod
    def of_rows(rows: Sequence[np.ndarray], class_count: int) -> Candidates:
        """Neighbouring rows with one outline are one candidate's scores for several classes."""
        outlines, scores, classes = rows
        is_first = np.ones(len(outlines), bool)
        is_first[1:] = (outlines[1:] != outlines[:-1]).any(axis=1)
        table = np.zeros((np.count_nonzero(is_first), class_count))
        np.maximum.at(table, (is_first.cumsum() - 1, classes), scores)
        return Candidates(outlines[is_first].astype(float), table)


class Contact(NamedTuple):
    outline: np.ndarray
    label: str
    score: float
    objectness: float
    runners_up: tuple[tuple[str, float], ...]
    is_faint: bool
    """It scores a little too low to report."""


@dataclass(frozen=True)
class Selection:
    """What is reported of a model's candidates."""

    model: Model
    classes: tuple[str, ...]
    min_score: float
    min_scores: Mapping[str, float] = field(default_factory=dict)
    """By class, in place of `min_score`."""

    def _lowest(self, name: str, has_fallback: bool) -> float:
        sure = self.model.sure_scores.get(name, SURE) if has_fallback and name != OBJECT else 0
        usual = max(self.min_score, sure)
        return self.min_scores.get(name, usual) if name in self.classes else np.inf

    def __call__(self, candidates: Candidates) -> list[Contact]:
        """Returns the contacts, best first. `candidates` have calibrated scores."""
        names, scores = self.model.classes, candidates.scores.copy()
        if self.model.has_objectness:
            scores[:, -1] = np.maximum(scores[:, -1], _CLASS_WEIGHT * scores.max(axis=1))
        has_fallback = self.model.has_objectness and OBJECT in self.classes
        lowest = np.array([self._lowest(name, has_fallback) for name in names])
        is_wanted = np.isfinite(lowest)
        # A class that reaches its own lowest score comes before any that does not.
        merit = np.where(is_wanted, scores + (scores >= lowest), -1)
        if has_fallback:
            merit[:, -1] = 1 - 1e-9
        labels = merit.argmax(axis=1)
        own = scores[np.arange(len(scores)), labels]
        # Each class is scaled by its own threshold, so a name can outscore the objectness.
        objectness = np.maximum(own, scores[:, -1] if self.model.has_objectness else scores.max(1))
        is_faint = own < lowest[labels]
        rank = (objectness if has_fallback else own) - is_faint
        order = np.argsort(-rank, kind="stable")
        order = order[((own >= _FAINT * lowest[labels]) & (own > 0))[order]]
        is_named = (own >= SURE) & ((labels < len(names) - 1) | (not has_fallback))
        kept = order[_distinct(candidates.outlines[order, :4], labels[order], is_named[order])]
        shown = is_wanted & [not has_fallback or name != OBJECT for name in names]
        return [
            Contact(
                candidates.outlines[row],
                names[labels[row]],
                float(own[row]),
                float(objectness[row]),
                _runners_up(names, scores[row].clip(max=own[row]) * shown, labels[row]),
                bool(is_faint[row]),
            )
            for row in kept[np.argsort(-own[kept], kind="stable")].tolist()
        ]


def _distinct(boxes: np.ndarray, labels: np.ndarray, is_named: np.ndarray) -> np.ndarray:
    """Which boxes, sorted best first, are of different objects.

    A box within another is a part of it, unless the two are surely of different classes.
    """
    overlapping, nested = duplicates(boxes)
    differ = (labels[:, None] != labels) & is_named[:, None] & is_named
    suppresses = np.triu(overlapping | (nested & ~differ), 1)
    return non_maximum_suppression(suppresses.astype(float)) > 0 if len(boxes) else is_named


def _runners_up(
    names: Sequence[str], scores: np.ndarray, label: int
) -> tuple[tuple[str, float], ...]:
    others = [
        (name, score)
        for index, (name, score) in enumerate(zip(names, scores.tolist(), strict=True))
        if index != label and score >= _LEAST_RUNNER_UP
    ]
    return tuple(sorted(others, key=lambda pair: -pair[1])[:_RUNNERS_UP])
