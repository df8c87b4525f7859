"""Writes detections and tracks to files of JSON lines, CSV and GeoJSON."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from ..sonar.result import Sink
from ..system.writing import staged
from ..track import Track, Tracker
from .records import CSV_COLUMNS, TRACK_COLUMNS, csv_row, geojson, json_line, track_row


@contextmanager
def jsonl_output(path: Path) -> Iterator[Sink]:
    """Yields a sink that writes one line of JSON for each frame."""
    with staged(path) as unfinished, unfinished.open("w", buffering=1) as file:
        yield lambda result: file.write(json_line(result))


@contextmanager
def _table(path: Path, columns: Sequence[str]) -> Iterator[Callable[[Iterable[Any]], None]]:
    """Starts a CSV file with these columns, and yields a function that appends rows."""
    with (
        staged(path) as unfinished,
        unfinished.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(columns)
        yield writer.writerows


@contextmanager
def csv_output(path: Path) -> Iterator[Sink]:
    """Yields a sink that writes one CSV row for each detection."""
    with _table(path, CSV_COLUMNS) as write:
        yield lambda result: write(
            map(partial(csv_row, result.frame), result.detections, result.ids)
        )


@contextmanager
def tracks_output(table: Path, features: Path, tracker: Tracker) -> Iterator[Sink]:
    """Yields a sink that collects the confirmed tracks, and writes them on exit in order of id.

    `table` is the CSV file and `features` the GeoJSON file. `tracker` gives the tracks that have
    not ended by then.
    """
    tracks: list[Track] = []
    with _table(table, TRACK_COLUMNS) as write, staged(features) as unfinished:
        yield lambda result: tracks.extend(track for track in result.ended_tracks if track.id)
        tracks = sorted([*tracks, *tracker.confirmed], key=lambda track: track.id or 0)
        write(map(track_row, tracks))
        unfinished.write_text(geojson(tracks))
