"""Detections as lines of JSON, and of text."""

from __future__ import annotations

import json
from collections.abc import Sequence

from ..sonar import Detection


def _rounded(value: float | None, digits: int) -> float | None:
    return None if value is None else round(value, digits)


def json_line(frame: str, detections: Sequence[Detection], error: str | None = None) -> str:
    listed = [
        {
            "label": each.label,
            "score": round(each.score, 6),
            "box": [round(side, 2) for side in each.box],
            "range_m": _rounded(each.range_m, 4),
            "bearing_deg": _rounded(each.bearing_deg, 3),
        }
        for each in detections
    ]
    record = {"frame": frame, "stamp": None, "detections": listed}
    return json.dumps(record | ({"error": error} if error else {})) + "\n"


def describe(detections: Sequence[Detection]) -> str:
    def words(each: Detection) -> str:
        distance = "" if each.range_m is None else f" {each.range_m:.1f} m"
        bearing = "" if each.bearing_deg is None else f" {each.bearing_deg:+.0f} deg"
        return f"{each.label} {each.score:.2f}{distance}{bearing}"

    return ", ".join(map(words, detections)) or "nothing"
