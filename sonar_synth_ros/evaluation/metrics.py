"""Matches detections to the ground truth, and computes average precision by COCO's rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..sonar import Annotation, Box, Detection
from ..sonar.annotation import box_area, box_iou, shared_area

# The recalls at which COCO samples the precision.
_RECALL_STEPS = np.linspace(0, 1, 101)
_BOOTSTRAP_SAMPLES = 300


@dataclass(frozen=True)
class Matches:
    """The outcome for one class in one frame. Detections on difficult objects are in no list."""

    hits: list[Detection]
    found: list[Annotation]
    """The object that each of `hits` matched."""
    false_alarms: list[Detection]
    missed: list[Annotation]


def overlap(box: Box, truth: Annotation) -> float:
    """Returns the IoU of a box with a true object.

    For a difficult object, as for COCO's crowds, it is the share of the box that lies inside it.
    """
    if truth.difficult:
        return shared_area(box, truth.box) / box_area(box)
    return box_iou(box, truth.box)


def match(
    detections: Sequence[Detection], truth: Sequence[Annotation], label: str, iou: float
) -> Matches:
    """Matches one frame's detections of a class to its true objects.

    Best score first, each detection takes the free object that it overlaps most, if that overlap is
    at least `iou`.
    """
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
    """Returns the number of true objects in the frames, leaving out the difficult ones."""
    return sum(len(frame.found) + len(frame.missed) for frame in frames)


def precision_recall(frames: Sequence[Matches]) -> tuple[np.ndarray, np.ndarray]:
    """Returns the precision and the recall after each detection, best score first.

    The precision is interpolated: it is the best at that recall or any higher one.
    """
    ranked = []
    for frame in frames:
        ranked += [(each.score, True) for each in frame.hits]
        ranked += [(each.score, False) for each in frame.false_alarms]
    ranked.sort(key=lambda pair: -pair[0])
    hits = np.cumsum([is_hit for _, is_hit in ranked])
    precision = hits / np.arange(1, len(hits) + 1)
    return np.maximum.accumulate(precision[::-1])[::-1], hits / max(object_count(frames), 1)


def average_precision(frames: Sequence[Matches]) -> float | None:
    """Returns COCO's 101-point average precision, or None if there is no object to find."""
    if not object_count(frames):
        return None
    precision, recall = precision_recall(frames)
    return float(np.r_[precision, 0][np.searchsorted(recall, _RECALL_STEPS)].mean())


def bootstrap_counts(scenes: Sequence[Any]) -> np.ndarray:
    """Returns how often each frame is taken (samples, frames) in a bootstrap of whole scenes.

    `scenes` names each frame's scene. The samples are the same on every call.
    """
    names, scene_of = np.unique(scenes, return_inverse=True)
    odds = np.full(len(names), 1 / len(names))
    return np.random.default_rng(0).multinomial(len(names), odds, _BOOTSTRAP_SAMPLES)[:, scene_of]


def interval(
    classes: Sequence[Sequence[Matches]], scenes: Sequence[str]
) -> tuple[float, float] | None:
    """Returns the 95% bootstrap interval of the mean average precision, or None with no objects.

    `classes` holds each class's matches by frame, and `scenes` names each frame's scene. Each
    sample of scenes is averaged over the classes that it holds.
    """
    means = []
    for counts in bootstrap_counts(scenes):
        draw = np.repeat(range(len(scenes)), counts)
        values = (average_precision([frames[index] for index in draw]) for frames in classes)
        if present := [value for value in values if value is not None]:
            means.append(np.mean(present))
    return (float(np.quantile(means, 0.025)), float(np.quantile(means, 0.975))) if means else None
