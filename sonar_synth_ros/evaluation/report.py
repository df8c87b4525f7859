"""Plots and sheets of a detector's results."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np
from matplotlib.figure import Figure

from ..io.overlay import Colour, draw_boxes
from ..io.pictures import write_png
from ..sonar import Box, Ping
from .metrics import Matches, average_precision, precision_recall
from .scoring import IOUS, Outcome, matches

_TILE, _COLUMNS, _WORST = 400, 4, 16
_TRUTH, _FALSE, _MISSED = (90, 255, 90), (90, 90, 255), (255, 220, 70)


def plot_curves(panels: Mapping[str, Mapping[str, Sequence[Matches]]], path: Path) -> None:
    """Precision against recall: named curves in titled panels."""
    figure = Figure(figsize=(2 + 4.5 * len(panels), 4.5), layout="constrained")
    for number, (title, curves) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(1, len(panels), number)
        for name, frames in curves.items():
            if (ap := average_precision(frames)) is not None:
                precision, recall = precision_recall(frames)
                label = f"{name}: AP {ap:.3f}".replace("$", r"\$")
                axes.plot(recall, precision, drawstyle="steps-pre", label=label)
        axes.set(title=title, xlabel="recall", ylabel="precision", xlim=(0, 1.01), ylim=(0, 1.02))
        if axes.lines:
            axes.legend(loc="lower left", fontsize="small")
    figure.savefig(path)


def plot_precision_recall(outcomes: Sequence[Outcome], classes: Sequence[str], path: Path) -> None:
    panels = {f"IoU {iou}": {c: matches(outcomes, c, iou) for c in classes} for iou in IOUS}
    plot_curves(panels, path)


def _errors(
    outcomes: Sequence[Outcome], min_scores: Mapping[str, float]
) -> Iterator[tuple[float, int, tuple[Box, str, Colour]]]:
    """Each with how sure of it the detector was, and its frame."""
    for label, min_score in min_scores.items():
        for index, frame in enumerate(matches(outcomes, label, IOUS[0])):
            for each in frame.false_alarms:
                if each.score >= min_score:
                    yield each.score, index, (each.box, f"false {label} {each.score:.2f}", _FALSE)
            scored = zip(frame.found, (hit.score for hit in frame.hits), strict=True)
            for truth, score in (*scored, *((truth, 0.0) for truth in frame.missed)):
                if score < min_score:
                    yield 1 - score, index, (truth.box, f"missed {label} {score:.2f}", _MISSED)


def draw_worst_errors(
    outcomes: Sequence[Outcome],
    min_scores: Mapping[str, float],
    frame: Callable[[int], tuple[str, Ping]],
    path: Path,
) -> None:
    """`min_scores` has the scored classes. `frame` gives a frame's name and ping by its index."""
    worst = sorted(_errors(outcomes, min_scores), key=lambda error: -error[0])[:_WORST]
    sheet = np.zeros((max(1, -(-len(worst) // _COLUMNS)) * _TILE, _COLUMNS * _TILE, 3), np.uint8)
    if not worst:
        cv2.putText(sheet, "no errors", (20, 40), cv2.FONT_HERSHEY_SIMPLEX, 1, _TRUTH)
    for place, (_, index, error) in enumerate(worst):
        name, ping = frame(index)
        truth = [
            (each.box, "", _TRUTH) for each in outcomes[index].truth if each.label in min_scores
        ]
        picture = draw_boxes(ping, [*truth, error])
        scale = (_TILE - 20) / max(picture.shape)
        picture = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        y, x = (_TILE * step for step in divmod(place, _COLUMNS))
        sheet[y + 20 : y + 20 + picture.shape[0], x : x + picture.shape[1]] = picture
        caption = f"{name[-30:]}: {error[1]}"
        cv2.putText(sheet, caption, (x, y + 14), cv2.FONT_HERSHEY_SIMPLEX, 0.42, error[2])
    write_png(path, sheet)
