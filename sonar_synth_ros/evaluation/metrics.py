"""Average precision by COCO's rules, and counts at one threshold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..sonar import Annotation, Box, Detection
from ..sonar.annotation import box_area, box_iou, shared_area

_RECALL_STEPS = np.linspace(0, 1, 101)


@dataclass(frozen=True)
class Matches:
    """One class in one frame. Detections on difficult objects are in no list."""

    hits: list[Detection]
    found: list[Annotation]
    """The object of each hit."""
    false_alarms: list[Detection]
    missed: list[Annotation]


def overlap(box: Box, truth: Annotation) -> float:
    """IoU; on a difficult object, as on COCO's crowds, the share of the box that lies in it."""
    if truth.difficult:
        return shared_area(box, truth.box) / box_area(box)
    return box_iou(box, truth.box)


def match(
    detections: Sequence[Detection], truth: Sequence[Annotation], label: str, iou: float
) -> Matches:
    """Best score first, each detection takes the free object that it overlaps most."""
    objects = [each for each in truth if each.label == label]
    result = Matches([], [], [], [each for each in objects if not each.difficult])
    for detection in sorted(detections, key=lambda each: -each.score):
        if detection.label != label:
            continue
        overlaps = [overlap(detection.box, each) for each in result.missed]
        if overlaps and max(overlaps) >= iou:
            result.hits.append(detection)
            result.found.append(result.missed.pop(overlaps.index(max(overlaps))))
        elif not any(each.difficult and overlap(detection.box, each) >= iou for each in objects):
            result.false_alarms.append(detection)
    return result


def object_count(frames: Sequence[Matches]) -> int:
    return sum(len(frame.found) + len(frame.missed) for frame in frames)


def precision_recall(frames: Sequence[Matches]) -> tuple[np.ndarray, np.ndarray]:
    """As the threshold falls; precision is the best at that recall or beyond."""
    ranked = sorted(
        (
            (detection.score, right)
            for frame in frames
            for right, detections in ((True, frame.hits), (False, frame.false_alarms))
            for detection in detections
        ),
        key=lambda pair: -pair[0],
    )
    hits = np.cumsum([right for _, right in ranked])
    precision = hits / np.arange(1, len(hits) + 1)
    return np.maximum.accumulate(precision[::-1])[::-1], hits / max(object_count(frames), 1)


def average_precision(frames: Sequence[Matches]) -> float | None:
    """None where there is nothing to find."""
    if not object_count(frames):
        return None
    precision, recall = precision_recall(frames)
    return float(np.r_[precision, 0][np.searchsorted(recall, _RECALL_STEPS)].mean())


def resampled_counts(scenes: Sequence[Any]) -> np.ndarray:
    """How often each frame is taken, in each of 300 resamplings of whole scenes."""
    names, scene_of = np.unique(scenes, return_inverse=True)
    odds = np.full(len(names), 1 / len(names))
    return np.random.default_rng(0).multinomial(len(names), odds, 300)[:, scene_of]


def interval(
    classes: Sequence[Sequence[Matches]], scenes: Sequence[str]
) -> tuple[float, float] | None:
    """The middle 95% of mean AP over resampled scenes. Each counts the classes that it holds."""
    known = []
    for counts in resampled_counts(scenes):
        draw = np.repeat(range(len(scenes)), counts)
        values = (average_precision([frames[index] for index in draw]) for frames in classes)
        if present := [value for value in values if value is not None]:
            known.append(np.mean(present))
    return (float(np.quantile(known, 0.025)), float(np.quantile(known, 0.975))) if known else None
