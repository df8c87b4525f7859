"""One self-contained HTML page of a recording's contacts. Rows wait on disk, not in memory."""

from __future__ import annotations

import base64
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timezone
from html import escape
from pathlib import Path
from string import Template
from typing import IO

import cv2

from ..files import staged
from ..overlay import draw_thumbnail, label_colour
from ..recording import Recording
from .contacts import MAX_GAP, Contact, Contacts
from .finding import Finding, Sink

_THUMBNAIL = 128
_TICKS = 4
# Earlier stamps count from a simulation's start, or from a sonar's.
_YEAR_2000 = 946_684_800 * 10**9


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def _colour(label: str) -> str:
    return "#{2:02x}{1:02x}{0:02x}".format(*label_colour(label))


def _cell(key: object, text: str) -> str:
    return "<td>unknown" if key is None else f'<td data-key="{escape(str(key))}">{escape(text)}'


class _Report:
    def __init__(self, marks: IO[str], rows: IO[str]) -> None:
        self._marks, self._rows = marks, rows
        self._contacts = Contacts()
        self._labels: Counter[str] = Counter()
        self._frames = self._failures = self._start = self._last_time = 0
        self._first_error = ""
        self._elapsed = 0.0
        self._is_timed = False

    def add(self, found: Finding) -> None:
        frame = found.frame
        if not self._frames:
            self._start = self._last_time = found.time
            self._is_timed = frame.stamp is not None or frame.logged is not None
        # A looped recording goes back in time, and the timeline goes on.
        step = max(0, found.time - self._last_time) / 1e9
        self._elapsed = self._elapsed + step if self._is_timed else found.index
        self._frames, self._last_time = self._frames + 1, found.time
        if frame.error:
            self._failures += 1
            self._first_error = self._first_error or f"{frame.name}: {frame.error}"
        # Pictures in a folder may be of unrelated scenes.
        max_gap = -1 if isinstance(frame.name, str) else MAX_GAP
        for contact in self._contacts.add(found, self._elapsed, max_gap):
            self._write(contact)

    def _when(self, moment: float) -> str:
        return _clock(moment) if self._is_timed else f"frame {moment:.0f}"

    def _write(self, contact: Contact) -> None:
        best, found = contact.best, contact.best_in
        assert found.frame.ping
        self._labels[best.label] += 1
        number, words = self._labels.total(), escape(f"{best.label} {best.score:.2f}")
        self._marks.write(
            f'<a href="#c{number}" title="{words} at {self._when(contact.first_seen)}" '
            f'style="--from:{contact.first_seen:.2f};--to:{contact.last_seen:.2f};'
            f'--score:{best.score:.3f};background:{_colour(best.label)}"></a>\n'
        )
        jpeg = cv2.imencode(
            ".jpg",
            draw_thumbnail(found.frame.ping, best, _THUMBNAIL),
            (cv2.IMWRITE_JPEG_QUALITY, 80),
        )[1]
        cells = (
            _cell(best.label, best.label),
            _cell(best.score, f"{best.score:.2f}"),
            _cell(contact.first_seen, self._when(contact.first_seen)),
            _cell(contact.count, str(contact.count)),
            _cell(best.range_m, f"{best.range_m or 0:.2f} m"),
            _cell(best.bearing_deg, f"{best.bearing_deg or 0:+.1f}°"),
            _cell(found.index, str(found.frame.name)),
        )
        self._rows.write(
            f'<tr id="c{number}"><td><img alt="{words}" loading="lazy" width="{_THUMBNAIL}" '
            f'height="{_THUMBNAIL}" src="data:image/jpeg;base64,'
            f'{base64.b64encode(jpeg.tobytes()).decode()}">{"".join(cells)}\n'
        )

    def _facts(self, recording: Recording) -> Iterator[str]:
        if recording.topic:
            yield recording.topic
        yield f"{self._frames} frames" + (f" in {_clock(self._elapsed)}" * self._is_timed)
        if _YEAR_2000 < self._start < 2**32 * 10**9:
            start = datetime.fromtimestamp(self._start / 1e9, timezone.utc)
            yield f"from {start:%Y-%m-%d %H:%M:%S} UTC"

    def finish(self, page: IO[str], recording: Recording, settings: str) -> None:
        for contact in self._contacts.open:
            self._write(contact)
        notes = list(recording.notes)
        if self._failures:
            notes.append(f"{self._failures} frames were not read, such as {self._first_error}")
        span = self._elapsed or 1
        ticks = _TICKS if self._is_timed else min(_TICKS, int(span))
        values = {
            "title": escape(recording.path.resolve().name),
            "facts": escape(" · ".join([*self._facts(recording), settings])),
            "notes": "".join(f'<p class="note">{escape(note)}</p>' for note in notes),
            "legend": "".join(
                f'<span><i style="background:{_colour(label)}"></i>{escape(label)}: {count}</span>'
                for label, count in self._labels.most_common()
            )
            or "No contacts.",
            "span": f"{span:.2f}",
            "ticks": "".join(
                f"<span>{self._when(span * tick / ticks)}</span>" for tick in range(ticks + 1)
            ),
        }
        template = Path(__file__).with_suffix(".html").read_text("utf-8")
        for part, spool in zip(
            template.split("<!-- spooled -->"), (self._marks, self._rows, None), strict=True
        ):
            page.write(Template(part).substitute(values))
            if spool:
                spool.seek(0)
                shutil.copyfileobj(spool, page)


@contextmanager
def report_output(path: Path, recording: Recording, settings: str) -> Iterator[Sink]:
    def spool() -> IO[str]:
        return tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace", dir=path.parent)

    with staged(path) as unfinished, spool() as marks, spool() as rows:
        report = _Report(marks, rows)
        yield report.add
        with unfinished.open("w", encoding="utf-8", errors="replace") as page:
            report.finish(page, recording, settings)
