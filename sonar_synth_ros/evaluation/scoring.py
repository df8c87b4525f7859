"""A detector's scores over labelled frames."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..sonar import Annotation, Detection
from ..sonar.annotation import shared_area
from .metrics import Matches, average_precision, interval, match, object_count

IOUS = (0.25, 0.5)
LOWEST_SCORE = 0.001


@dataclass(frozen=True)
class Outcome:
    """One frame's detections, down to `LOWEST_SCORE`, and its truth."""

    detections: Sequence[Detection]
    truth: Sequence[Annotation]


def matches(outcomes: Sequence[Outcome], label: str, iou: float) -> list[Matches]:
    return [match(outcome.detections, outcome.truth, label, iou) for outcome in outcomes]


def stray_boxes(outcomes: Sequence[Outcome], min_score: float) -> float:
    """Boxes a frame, of any class, that touch no labelled object of any class."""
    return sum(
        found.score >= min_score and not any(shared_area(found.box, a.box) for a in outcome.truth)
        for outcome in outcomes
        for found in outcome.detections
    ) / len(outcomes)


def class_scores(
    outcomes: Sequence[Outcome], label: str, min_score: float, scenes: Sequence[str] | None = None
) -> dict[str, Any]:
    """Recall and false boxes are at `min_score` and the looser IoU."""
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
