"""Scores a detector over labelled frames."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..datasets.labelled import class_name
from ..sonar import OBJECT, Annotation, Detection, Result
from ..sonar.annotation import shared_area
from .metrics import Matches, average_precision, interval, match, object_count, overlap

IOUS = (0.25, 0.5)
"""The overlaps at which a detection counts as a hit: a loose one, and then a strict one."""
LOWEST_SCORE = 0.001
"""The score down to which detections are kept for the precision-recall curve."""
WALL = "wall"
"""The label of walls, which do not count as objects."""


@dataclass(frozen=True)
class Outcome:
    """One frame's detections, down to `LOWEST_SCORE`, and its ground truth."""

    detections: Sequence[Detection]
    truth: Sequence[Annotation]

    @staticmethod
    def by_class(result: Result, truth: Sequence[Annotation], classes: Sequence[str]) -> Outcome:
        """Scores every contact as each class in turn. Labels are normalised by `class_name`."""
        found = (each for name in classes for each in result.scored_as(name, LOWEST_SCORE))
        return Outcome(
            [replace(each, label=class_name(each.label)) for each in found],
            [replace(each, label=class_name(each.label)) for each in truth],
        )

    @staticmethod
    def any_class(result: Result, truth: Sequence[Annotation]) -> Outcome:
        """Takes every contact, and every labelled thing but a wall, as an `object`."""
        objects = [replace(each, label=OBJECT) for each in truth if each.label != WALL]
        return Outcome(result.scored_as(OBJECT, LOWEST_SCORE), objects)


def _truth_for(label: str, truth: Sequence[Annotation]) -> Sequence[Annotation]:
    """Returns the ground truth against which a class is scored.

    For `object`, those of other classes are difficult, so a contact on one is no false alarm.
    """
    if label != OBJECT:
        return truth
    things = (each for each in truth if each.label != WALL)
    return [replace(a, label=OBJECT, difficult=a.difficult or a.label != OBJECT) for a in things]


def matches(outcomes: Sequence[Outcome], label: str, iou: float) -> list[Matches]:
    """Returns each frame's matches for one class, at an overlap of at least `iou`."""
    return [match(each.detections, _truth_for(label, each.truth), label, iou) for each in outcomes]


def stray_boxes(reported: Sequence[Outcome]) -> float:
    """Returns the mean number of boxes in a frame that touch no labelled object of any class."""
    return sum(
        not any(shared_area(found.box, each.box) for each in outcome.truth)
        for outcome in reported
        for found in outcome.detections
    ) / len(reported)


def correct_label_counts(reported: Sequence[Outcome]) -> tuple[int, int]:
    """Counts the named detections that lie on an object of their class, and all named ones."""
    are_right = [
        any(
            each.label == class_name(found.label) and overlap(found.box, each) >= IOUS[0]
            for each in outcome.truth
        )
        for outcome in reported
        for found in outcome.detections
        if found.label != OBJECT
    ]
    return sum(are_right), len(are_right)


def class_scores(
    outcomes: Sequence[Outcome], label: str, min_score: float, scenes: Sequence[str] | None = None
) -> dict[str, Any]:
    """Returns one class's object count, average precisions, recall and false boxes a frame.

    The keys are `objects`, `ap25`, `ap50`, `recall` and `false_per_frame`. The last two are at
    `min_score` and the looser IoU. With `scenes`, which names each frame's scene, it adds
    `ap25_interval` and `ap50_interval`. A measure that needs objects is None if there are none.
    """
    by_iou = {iou: matches(outcomes, label, iou) for iou in IOUS}
    frames = by_iou[IOUS[0]]
    objects = object_count(frames)
    hits = sum(each.score >= min_score for frame in frames for each in frame.hits)
    false = sum(each.score >= min_score for frame in frames for each in frame.false_alarms)
    scores: dict[str, Any] = {"objects": objects}
    for iou, matched in by_iou.items():
        scores[f"ap{iou * 100:.0f}"] = average_precision(matched)
        if scenes:
            scores[f"ap{iou * 100:.0f}_interval"] = interval([matched], scenes)
    scores["recall"] = hits / objects if objects else None
    scores["false_per_frame"] = false / len(outcomes)
    return scores
