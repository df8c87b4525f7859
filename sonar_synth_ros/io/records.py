"""Detections as lines of JSON, rows of CSV, and words."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from ..sonar import Detection
from .recording import Frame

CSV_COLUMNS = ("frame", "stamp", "label", "score", "x0", "y0", "x1", "y1", "range_m", "bearing_deg")


def _rounded(value: float | None, digits: int) -> float | None:
    return None if value is None else round(value, digits)


def _listed(detection: Detection) -> dict[str, Any]:
    return {
        "label": detection.label,
        "score": round(detection.score, 6),
        "box": [round(side, 2) for side in detection.box],
        "range_m": _rounded(detection.range_m, 4),
        "bearing_deg": _rounded(detection.bearing_deg, 3),
    }


def _seconds(frame: Frame) -> float | None:
    return None if frame.stamp is None else frame.stamp / 10**9


def json_line(frame: Frame, detections: Sequence[Detection]) -> str:
    listed = list(map(_listed, detections))
    record = {"frame": frame.name, "stamp": _seconds(frame), "detections": listed}
    return json.dumps(record | ({"error": frame.error} if frame.error else {})) + "\n"


def _as_text(cell: str | int) -> str | int:
    """A spreadsheet would run a name that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell


def csv_row(frame: Frame, detection: Detection) -> list[Any]:
    label, score, box, range_m, bearing_deg = _listed(detection).values()
    names = _as_text(frame.name), _seconds(frame), _as_text(label)
    return [*names, score, *box, range_m, bearing_deg]


def describe(detections: Sequence[Detection]) -> str:
    def words(each: Detection) -> str:
        distance = "" if each.range_m is None else f" {each.range_m:.1f} m"
        bearing = "" if each.bearing_deg is None else f" {each.bearing_deg:+.0f} deg"
        return f"{each.label} {each.score:.2f}{distance}{bearing}"

    return ", ".join(map(words, detections)) or "nothing"
