"""Draws a detector's precision-recall curves, and a sheet of its worst errors."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..outputs.overlay import draw_boxes
from ..outputs.sheets import stacked, titled, write_text
from ..sonar import Box, Ping
from ..sonar.palette import Colour
from ..sonar.pictures import write_png
from .metrics import Matches, average_precision, object_count, precision_recall
from .scoring import IOUS, Outcome, matches

# The sheet of errors: a tile's side in pixels, the tiles in a row, and the errors that it shows.
_TILE, _COLUMNS, _WORST = 400, 4, 16
# A plot's side and margin in pixels, and the colour of its grid. Colours are BGR.
_PLOT, _MARGIN, _GRID = 420, 56, (215, 215, 215)
_CURVE_COLOURS = (
    (180, 119, 31), (14, 127, 255), (44, 160, 44), (40, 39, 214), (189, 103, 148),
    (75, 86, 140), (194, 119, 227), (110, 110, 110), (34, 160, 160), (207, 190, 23),
)  # fmt: skip
_TRUTH, _FALSE, _MISSED = (90, 255, 90), (90, 90, 255), (255, 220, 70)


def _panel(title: str, curves: Mapping[str, Sequence[Matches]]) -> np.ndarray:
    """Draws one panel of named curves with OpenCV, so that scoring needs no plotting library."""
    picture = np.full((_PLOT + 2 * _MARGIN,) * 2 + (3,), 255, np.uint8)

    def pixels(recall: Any, precision: Any) -> np.ndarray:
        return (_MARGIN + _PLOT * np.c_[recall, 1 - np.asarray(precision)]).round().astype(np.int32)

    def write(text: str, x: float, y: float, colour: Colour = (0, 0, 0)) -> None:
        column, row = pixels(x, y)[0].tolist()
        write_text(picture, text, column, row, colour)

    for tick in np.linspace(0, 1, 6):
        lines = [pixels([tick] * 2, [0, 1]), pixels([0, 1], [tick] * 2)]
        cv2.polylines(picture, lines, False, _GRID)
        write(f"{tick:.1f}", tick - 0.025, -0.045)
        write(f"{tick:.1f}", -0.075, tick - 0.01)
    write(f"Precision against recall, at {title}", 0, 1.04)
    write("recall", 0.45, -0.1)
    scored = {name: frames for name, frames in curves.items() if object_count(frames)}
    for number, (name, frames) in enumerate(scored.items()):
        precision, recall = precision_recall(frames)
        ap = average_precision(frames)
        colour = _CURVE_COLOURS[number % len(_CURVE_COLOURS)]
        steps = pixels(np.r_[0, recall.repeat(2)][:-1], precision.repeat(2))
        cv2.polylines(picture, [steps], False, colour, 2, cv2.LINE_AA)
        write(f"{name}: AP {ap:.3f}", 0.02, 0.045 * (len(scored) - number) - 0.02, colour)
    return picture


def plot_curves(panels: Mapping[str, Mapping[str, Sequence[Matches]]], path: Path) -> None:
    """Writes a PNG of precision against recall.

    `panels` maps each panel's title to its curves, and each curve's name to its frames' matches.
    """
    picture = np.hstack([_panel(title, curves) for title, curves in panels.items()])
    write_png(path, picture, overwrite=True)


def plot_precision_recall(outcomes: Sequence[Outcome], classes: Sequence[str], path: Path) -> None:
    """Writes a PNG of each class's precision against recall, with a panel for each of `IOUS`."""
    panels = {f"IoU {iou}": {c: matches(outcomes, c, iou) for c in classes} for iou in IOUS}
    plot_curves(panels, path)


def _errors(
    outcomes: Sequence[Outcome], min_scores: Mapping[str, float]
) -> Iterator[tuple[float, int, tuple[Box, str, Colour]]]:
    """Yields each false alarm and miss: its severity, its frame's index, and the box to draw.

    The severity is how sure the detector was of its mistake, from 0 to 1.
    """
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
    """Writes a PNG of the false alarms and misses that the detector was surest of.

    `min_scores` holds the threshold of each class that is scored. `frame` returns a frame's name
    and ping, given its index in `outcomes`.
    """
    worst = sorted(_errors(outcomes, min_scores), key=lambda error: -error[0])[:_WORST]
    tiles = []
    for _, index, error in worst:
        name, ping = frame(index)
        objects = outcomes[index].truth
        truth = [(each.box, "", _TRUTH) for each in objects if each.label in min_scores]
        picture = draw_boxes(ping, [*truth, error])
        scale = _TILE / max(picture.shape)
        picture = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        picture = np.pad(picture, ((0, 0), (0, _TILE - picture.shape[1]), (0, 0)))
        tiles.append(titled(f"{name[-24:]}: {error[1]}", picture, error[2]))
    tiles = tiles or [titled("no errors", np.zeros((_TILE, _TILE), np.uint8), _TRUTH)]
    rows = [stacked(tiles[at : at + _COLUMNS], axis=1) for at in range(0, len(tiles), _COLUMNS)]
    write_png(path, stacked(rows))
