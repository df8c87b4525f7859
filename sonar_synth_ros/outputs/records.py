"""Formats detections and tracks as JSON lines, CSV rows, GeoJSON and text."""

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


def _detection_record(detection: Detection, track_id: int | None) -> dict[str, Any]:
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
    """Returns a frame's name, stamp in seconds, detections and any error as one line of JSON."""
    frame, listed = result.frame, list(map(_detection_record, result.detections, result.ids))
    record = {"frame": frame.name, "stamp": _seconds(frame), "detections": listed}
    return json.dumps(record | ({"error": frame.error} if frame.error else {})) + "\n"


def _escaped(cell: Any) -> Any:
    """Puts an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell


def csv_row(frame: Frame, detection: Detection, track_id: int | None) -> list[Any]:
    """Returns a detection's cells, in the order of `CSV_COLUMNS`."""
    label, score, box, *rest = _detection_record(detection, track_id).values()
    names = _escaped(frame.name), _seconds(frame), _escaped(label)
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
    """Returns a track's cells, in the order of `TRACK_COLUMNS`."""
    return list(map(_escaped, _track_record(track).values()))


def geojson(tracks: Iterable[Track]) -> str:
    """Returns the tracks as a GeoJSON `FeatureCollection` of points.

    A track with no latitude has a null geometry, as RFC 7946 allows.
    """

    def feature(record: dict[str, Any]) -> str:
        point = {"type": "Point", "coordinates": [record["longitude"], record["latitude"]]}
        geometry = None if record["latitude"] is None else point
        fields = {"id": record["id"], "geometry": geometry, "properties": record}
        return json.dumps({"type": "Feature", **fields})

    features = ",\n".join(feature(_track_record(track)) for track in tracks)
    return f'{{"type": "FeatureCollection", "features": [\n{features}\n]}}\n'


def describe(detections: Sequence[Detection]) -> str:
    """Returns one line of text with each detection's class, score, range and bearing."""

    def words(each: Detection) -> str:
        distance = "" if each.range_m is None else f" {each.range_m:.1f} m"
        bearing = "" if each.bearing_deg is None else f" {each.bearing_deg:+.0f} deg"
        return f"{each.label} {each.score:.2f}{distance}{bearing}"

    return ", ".join(map(words, detections)) or "nothing"


def text_table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Returns the rows as lines of text, with their columns aligned to the left."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
