"""One self-contained HTML page of a recording's contacts. Rows wait on disk, not in memory."""

from __future__ import annotations

import base64
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timezone
from html import escape
from pathlib import Path
from string import Template
from typing import IO, NamedTuple

import cv2

from ...sonar import Detection, Ping
from ...track import Track, Tracker
from ..files import staged
from ..overlay import caption, draw_thumbnail, label_colour
from ..recording import Recording
from .chart import Chart, Pin
from .finding import Finding, Sink

_THUMBNAIL = 128
_TICKS = 4
# A score must gain this much to be worth another thumbnail.
_BETTER = 0.02
# Earlier stamps count from a simulation's start, or from a sonar's.
_YEAR_2000 = 946_684_800 * 10**9


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


# Filled in last, so that early contacts gain from later fixes.
_POSITION = "<!-- position -->"


def _colour(label: str) -> str:
    return "#{2:02x}{1:02x}{0:02x}".format(*label_colour(label))


def _cell(key: object, text: str) -> str:
    return "<td>unknown" if key is None else f'<td data-key="{escape(str(key))}">{escape(text)}'


def _position(track: Track) -> str:
    if on_earth := track.on_earth:
        return _cell(on_earth[0], "{:.6f}, {:.6f} ± {:.1f} m".format(*on_earth))
    x, y, z = track.position.tolist()
    return _cell(x if track.space.is_world else None, f"{x:.1f}, {y:.1f}, {z:.1f} m")


class _View(NamedTuple):
    detection: Detection
    number: int
    name: str | int
    jpeg: bytes


@dataclass
class _Entry:
    """Times are seconds from the recording's start."""

    first_seen: float
    last_seen: float = 0.0
    views: dict[str, _View] = field(default_factory=dict)
    """By class, the best."""


class _Report:
    def __init__(self, marks: IO[str], rows: IO[str]) -> None:
        self._marks, self._rows = marks, rows
        self._entries: dict[int, _Entry] = {}
        self._chart = Chart()
        self._labels = {True: Counter[str](), False: Counter[str]()}
        """By whether they are confirmed."""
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
        for track in found.tracked.ended:
            self._write(track)
        if frame.ping:
            self._chart.add(frame.ping, frame.place)
            for contact, track in found.tracked.sightings:
                self._note(frame.ping, contact.detection, track, found)

    def _note(self, ping: Ping, detection: Detection, track: Track, found: Finding) -> None:
        entry = self._entries.setdefault(track.serial, _Entry(self._elapsed))
        entry.last_seen = self._elapsed
        best = entry.views.get(detection.label)
        if best is None or detection.score > best.detection.score + _BETTER:
            thumbnail = draw_thumbnail(ping, detection, _THUMBNAIL)
            jpeg = cv2.imencode(".jpg", thumbnail, (cv2.IMWRITE_JPEG_QUALITY, 80))[1].tobytes()
            entry.views[detection.label] = _View(detection, found.index, found.frame.name, jpeg)

    def _when(self, moment: float) -> str:
        return _clock(moment) if self._is_timed else f"frame {moment:.0f}"

    def _write(self, track: Track) -> None:
        if (entry := self._entries.pop(track.serial, None)) is None:  # It was always faint.
            return
        views = entry.views
        view = views.get(track.label) or max(views.values(), key=lambda each: each.detection.score)
        best, label = view.detection, view.detection.label
        score, link = track.scores[label], f"c{track.serial}"
        self._labels[bool(track.id)][label] += 1
        plain, kind = caption(label, score, track.id), "" if track.id else "unconfirmed"
        words = escape(plain)
        self._chart.pins.append(Pin(f"#{link}", plain, _colour(label), track, best))
        self._marks.write(
            f'<a href="#{link}" class="{kind}" title="{words} at {self._when(entry.first_seen)}" '
            f'style="--from:{entry.first_seen:.2f};--to:{entry.last_seen:.2f};'
            f'--score:{score:.3f};background:{_colour(label)}"></a>\n'
        )
        cells = (
            _cell(track.id or "Infinity", str(track.id or "none")),
            _cell(label, label),
            _cell(score, f"{score:.2f}"),
            _cell(entry.first_seen, self._when(entry.first_seen)),
            _cell(track.pings, str(track.pings)),
            _POSITION,
            _cell(best.range_m, f"{best.range_m or 0:.2f} m"),
            _cell(best.bearing_deg, f"{best.bearing_deg or 0:+.1f}°"),
            _cell(view.number, str(view.name)),
        )
        self._rows.write(
            f'<tr id="{link}" class="{kind}"><td><img alt="{words}" loading="lazy" '
            f'width="{_THUMBNAIL}" height="{_THUMBNAIL}" src="data:image/jpeg;base64,'
            f'{base64.b64encode(view.jpeg).decode()}">{"".join(cells)}\n'
        )

    def _facts(self, recording: Recording) -> Iterator[str]:
        if recording.topic:
            yield recording.topic
        yield f"{self._frames} frames" + (f" in {_clock(self._elapsed)}" * self._is_timed)
        if _YEAR_2000 < self._start < 2**32 * 10**9:
            start = datetime.fromtimestamp(self._start / 1e9, timezone.utc)
            yield f"from {start:%Y-%m-%d %H:%M:%S} UTC"

    def finish(
        self, page: IO[str], recording: Recording, settings: str, tracks: list[Track]
    ) -> None:
        for track in tracks:
            self._write(track)
        confirmed, others = self._labels[True], self._labels[False]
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
                for label, count in (confirmed or others).most_common()
            )
            or "No contacts.",
            "others": str(others.total()),
            "switch": "" if confirmed and others else "hidden",
            "checked": "" if confirmed else "checked",
            "map": self._chart.html(),
            "span": f"{span:.2f}",
            "ticks": "".join(
                f"<span>{self._when(span * tick / ticks)}</span>" for tick in range(ticks + 1)
            ),
        }
        template = Path(__file__).with_suffix(".html").read_text("utf-8")
        first, second, third = (Template(each) for each in template.split("<!-- spooled -->"))
        page.write(first.substitute(values))
        self._marks.seek(0)
        shutil.copyfileobj(self._marks, page)
        page.write(second.substitute(values))
        self._rows.seek(0)
        positions = (_position(pin.track) for pin in self._chart.pins)
        for line in self._rows:
            page.write(line.replace(_POSITION, next(positions)) if _POSITION in line else line)
        page.write(third.substitute(values))


@contextmanager
def report_output(
    path: Path, recording: Recording, settings: str, tracker: Tracker
) -> Iterator[Sink]:
    def spool() -> IO[str]:
        return tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace", dir=path.parent)

    with staged(path) as unfinished, spool() as marks, spool() as rows:
        report = _Report(marks, rows)
        yield report.add
        with unfinished.open("w", encoding="utf-8", errors="replace") as page:
            report.finish(page, recording, settings, tracker.tracks)
