"""Draws contact sheets that show what a model is about to learn from."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np

from ...outputs.sheets import stacked, titled, write_text
from ...sonar.pictures import write_png
from ..detector.augment import LabelledCanvas

COLUMNS = 6
_NAMED, _UNNAMED = (80, 255, 80), (150, 150, 150)


def _drawn(cropper: LabelledCanvas, classes: Sequence[str]) -> np.ndarray:
    """Returns a canvas in BGR with its objects' boxes, without its blank sides."""
    picture = cv2.cvtColor(cropper.image, cv2.COLOR_GRAY2BGR)
    for points, label, _ in cropper.objects:
        (x0, y0), (x1, y1) = np.array([points.min(axis=0), points.max(axis=0)], int).tolist()
        is_named = 0 < label < len(classes)
        cv2.rectangle(picture, (x0, y0), (x1, y1), _NAMED if is_named else _UNNAMED)
        if is_named:
            write_text(picture, classes[label - 1], x0, y0 - 3, _NAMED)
    shown = np.flatnonzero(cropper.valid.any(axis=0))
    return picture[:, max(shown[0] - 8, 0) : shown[-1] + 8]


def draw_sheet(
    rows: Mapping[str, Sequence[LabelledCanvas]], classes: Sequence[str], path: Path
) -> None:
    """Writes a sheet with a row for each title, of up to `COLUMNS` evenly chosen canvases.

    An object with a class is boxed in green and named. Any other is boxed in grey.
    """
    strips = []
    for title, croppers in rows.items():
        if croppers:
            chosen = np.unique(np.linspace(0, len(croppers) - 1, COLUMNS).astype(int))
            pictures = [_drawn(croppers[index], classes) for index in chosen]
            strips.append(titled(title, stacked(pictures, axis=1)))
    write_png(path, stacked(strips), overwrite=True)
