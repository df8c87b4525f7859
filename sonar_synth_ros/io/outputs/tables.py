"""The JSON lines and the CSV."""

from __future__ import annotations

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..files import staged
from ..records import CSV_COLUMNS, csv_row, json_line
from .finding import Sink


@contextmanager
def jsonl_output(path: Path) -> Iterator[Sink]:
    with staged(path) as unfinished, unfinished.open("w", buffering=1) as file:
        yield lambda found: file.write(json_line(found.frame, found.detections))


@contextmanager
def csv_output(path: Path) -> Iterator[Sink]:
    with (
        staged(path) as unfinished,
        unfinished.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(CSV_COLUMNS)
        yield lambda found: writer.writerows(csv_row(found.frame, d) for d in found.detections)
