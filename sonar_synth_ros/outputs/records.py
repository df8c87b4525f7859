"""Detections and tracks as lines of JSON, rows of CSV, and words."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from ..sonar import Detection, Frame, Result
from ..track import Track

CSV_COLUMNS = (
    "frame", "stamp", "label", "score", "x0", "y0", "x1", "y1", "range_m", "bearing_deg", "id",
    "objectness",
)  # fmt: skip
TRACK_COLUMNS = (
    "id", "label", "score", "pings", "first_frame", "last_frame", "first_stamp", "last_stamp",
    "frame_id", "fixed", "x", "y", "z", "sigma_x", "sigma_y", "sigma_z", "size_m",
    "latitude", "longitude", "error_m",
)  # fmt: skip


def _rounded(value: float | None, digits: int) -> float | None:
    return None if value is None else round(value, digits)


def _listed(detection: Detection, track_id: int | None) -> dict[str, Any]:
    return {
        "label": detection.label,
        "score": round(detection.score, 6),
        "box": [round(side, 2) for side in detection.box],
        "range_m": _rounded(detection.range_m, 4),
        "bearing_deg": _rounded(detection.bearing_deg, 3),
        "id": track_id,
        "objectness": _rounded(detection.objectness, 6),
    }


def _seconds(frame: Frame) -> float | None:
    return None if frame.stamp is None else frame.stamp / 10**9


def json_line(result: Result) -> str:
    frame, listed = result.frame, list(map(_listed, result.detections, result.ids))
    record = {"frame": frame.name, "stamp": _seconds(frame), "detections": listed}
    return json.dumps(record | ({"error": frame.error} if frame.error else {})) + "\n"


def _as_text(cell: Any) -> Any:
    """A spreadsheet would run a name that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell


def csv_row(frame: Frame, detection: Detection, track_id: int | None) -> list[Any]:
    label, score, box, *rest = _listed(detection, track_id).values()
    names = _as_text(frame.name), _seconds(frame), _as_text(label)
    return [*names, score, *box, *rest]


def _track_record(track: Track) -> dict[str, Any]:
    metres = np.r_[track.position, np.sqrt(track.covariance.diagonal()), track.size].round(3)
    values = (
        *(track.id, track.label, round(track.score, 6), track.pings),
        *(track.first.name, track.last.name, _seconds(track.first), _seconds(track.last)),
        *(track.reference.frame_id, track.reference.is_world),
        *(metres.tolist() if track.reference.is_metric else [None] * len(metres)),
        *map(_rounded, track.on_earth or (None, None, None), (8, 8, 2)),
    )
    return dict(zip(TRACK_COLUMNS, values, strict=True))


def track_row(track: Track) -> list[Any]:
    return list(map(_as_text, _track_record(track).values()))


def geojson(tracks: Iterable[Track]) -> str:
    """A track with no latitude has a null geometry, as RFC 7946 allows."""

    def feature(record: dict[str, Any]) -> str:
        point = {"type": "Point", "coordinates": [record["longitude"], record["latitude"]]}
        geometry = None if record["latitude"] is None else point
        fields = {"id": record["id"], "geometry": geometry, "properties": record}
        return json.dumps({"type": "Feature", **fields})

    features = ",\n".join(feature(_track_record(track)) for track in tracks)
    return f'{{"type": "FeatureCollection", "features": [\n{features}\n]}}\n'


def describe(detections: Sequence[Detection]) -> str:
    def words(each: Detection) -> str:
        distance = "" if each.range_m is None else f" {each.range_m:.1f} m"
        bearing = "" if each.bearing_deg is None else f" {each.bearing_deg:+.0f} deg"
        return f"{each.label} {each.score:.2f}{distance}{bearing}"

    return ", ".join(map(words, detections)) or "nothing"


def text_table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
