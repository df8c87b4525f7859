"""Writes one self-contained HTML page of a recording's contacts.

The thumbnails of ended tracks wait in a temporary file, and not in memory.
"""

import base64
import tempfile
from array import array
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timezone
from pathlib import Path
from typing import IO, NamedTuple

import cv2
import jinja2

from ..recordings.recording import Recording
from ..sonar import Detection, Result
from ..sonar.palette import caption, label_colour
from ..sonar.result import Sink
from ..system.writing import staged
from ..track import Track, Tracker
from .overlay import draw_thumbnail
from .report_map import ReportMap

# The side of a thumbnail in pixels, and its JPEG quality.
_THUMBNAIL_SIDE, _JPEG_QUALITY = 128, 80
# A detection replaces a contact's thumbnail only if its score is higher by more than this.
_MIN_SCORE_GAIN = 0.02
# Stamps before this one count from the start of a simulation or of a sonar, so they give no date.
_YEAR_2000 = 946_684_800 * 10**9


def _clock(seconds: float) -> str:
    """Formats seconds as minutes and seconds, such as 1:05.3."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def _colour(label: str) -> str:
    """Returns a class's colour as #rrggbb."""
    return "#{2:02x}{1:02x}{0:02x}".format(*label_colour(label))


class _View(NamedTuple):
    """One detection of a contact, with its frame's index and name, and its thumbnail."""

    detection: Detection
    number: int
    name: str | int
    jpeg: bytes


class _Row(NamedTuple):
    """A track that has ended. `thumbnail` is its best view's byte range in the temporary file."""

    track: Track
    view: _View
    first_seen: float
    last_seen: float
    thumbnail: range


class _Report:
    """Collects a recording's results, and renders them as the page."""

    def __init__(self, thumbnails: IO[bytes]) -> None:
        self._thumbnails = thumbnails
        self._rows: list[_Row] = []
        self._views: dict[int, dict[str, _View]] = {}
        """For each track that has not ended, its best view as each class."""
        self._times = array("d")
        """Each frame's seconds from the start, or its index if the recording has no times."""
        self._map = ReportMap()
        self._frames = self._failures = self._start = self._last_time = 0
        self._first_error = ""
        self._elapsed = 0.0
        self._is_timed = False

    def add(self, result: Result) -> None:
        """Takes the next frame's result."""
        frame = result.frame
        if not self._frames:
            self._start = self._last_time = frame.time
            self._is_timed = frame.stamp is not None or frame.received is not None
        # A looped recording goes back in time, but the timeline only moves forward.
        step = max(0, frame.time - self._last_time) / 1e9
        self._elapsed = self._elapsed + step if self._is_timed else frame.index
        self._frames, self._last_time = self._frames + 1, frame.time
        self._times.append(self._elapsed)
        if frame.error:
            self._failures += 1
            self._first_error = self._first_error or f"{frame.name}: {frame.error}"
        for track in result.ended_tracks:
            self._end_track(track)
        if frame.ping:
            self._map.add(frame.ping, frame.place)
            for detection, track in zip(result.detections, result.tracks, strict=True):
                self._update(result, detection, track)

    def _update(self, result: Result, detection: Detection, track: Track) -> None:
        """Records a track's detection, and draws its thumbnail if it is the best of its class."""
        views = self._views.setdefault(track.serial, {})
        best = views.get(detection.label)
        if best is None or detection.score > best.detection.score + _MIN_SCORE_GAIN:
            thumbnail = draw_thumbnail(result.ping, detection, _THUMBNAIL_SIDE)
            _, jpeg = cv2.imencode(".jpg", thumbnail, (cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY))
            view = _View(detection, result.frame.index, result.frame.name, jpeg.tobytes())
            views[detection.label] = view

    def _end_track(self, track: Track) -> None:
        """Turns a track into a row of the table, and moves its best thumbnail to the file."""
        if (views := self._views.pop(track.serial, None)) is None:
            return  # None of the track's detections scored high enough to be reported.
        view = views.get(track.label) or max(views.values(), key=lambda each: each.detection.score)
        start = self._thumbnails.tell()
        spooled = range(start, start + self._thumbnails.write(view.jpeg))
        times = self._times[track.first.index], self._times[track.last.index]
        self._rows.append(_Row(track, view._replace(jpeg=b""), *times, spooled))

    def _base64(self, spooled: range) -> str:
        self._thumbnails.seek(spooled.start)
        return base64.b64encode(self._thumbnails.read(len(spooled))).decode()

    def finish(self, path: Path, recording: Recording, settings: str, tracks: list[Track]) -> None:
        """Writes the page, adding the `tracks` that have not ended.

        Latitudes and longitudes are worked out only here, so early contacts benefit from later
        fixes.
        """
        for track in tracks:
            self._end_track(track)
        confirmed = Counter(row.view.detection.label for row in self._rows if row.track.id)
        others = Counter(row.view.detection.label for row in self._rows if not row.track.id)
        has_date = _YEAR_2000 < self._start < 2**32 * 10**9
        loader = jinja2.FileSystemLoader(Path(__file__).parent)
        templates = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
        page = templates.get_template("report.html").stream(
            recording=recording,
            settings=settings,
            frames=self._frames,
            failures=self._failures,
            first_error=self._first_error,
            start=has_date and datetime.fromtimestamp(self._start / 1e9, timezone.utc),
            elapsed=self._elapsed,
            is_timed=self._is_timed,
            confirmed=confirmed,
            others=others,
            rows=self._rows,
            map=self._map.layout([(row.track, row.view.detection) for row in self._rows]),
            side=_THUMBNAIL_SIDE,
            base64=self._base64,
            caption=caption,
            clock=_clock,
            colour=_colour,
        )
        page.dump(str(path), "utf-8", "replace")


@contextmanager
def report_output(
    path: Path, recording: Recording, settings: str, tracker: Tracker
) -> Iterator[Sink]:
    """Yields a sink for results, and writes the page on exit.

    `settings` is a line of text for the page's heading. `tracker` gives the tracks that have not
    ended by then.
    """
    with staged(path) as unfinished, tempfile.TemporaryFile(dir=path.parent) as thumbnails:
        report = _Report(thumbnails)
        yield report.add
        report.finish(unfinished, recording, settings, tracker.tracks)
