"""Reads video files, such as screen recordings of a vendor's viewer."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from ..errors import SonarError
from ..settings.options import GeometryOptions
from ..sonar import Frame, PingBuilder
from ..sonar.ping import check_size
from .binary import CutShort, Damaged
from .recording import Reader, nanoseconds

_SUFFIXES = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".wmv", ".mpg", ".mpeg", ".ts")
# Containers state their length loosely, so a video may end this much early and not be truncated.
_SLACK_SECONDS = 0.5
# These containers state their exact number of frames.
_COUNTING_SUFFIXES = (".avi",)
# This many failed reads in a row mean that the video has ended.
_MAX_FAILURES = 300
# A step between frames of more than this many frame periods is a gap.
_GAP_PERIODS = 1.5
# With gaps after more than this share of its frames, a video has a variable rate and not damage.
_MAX_GAP_SHARE = 0.05

# This silences FFmpeg, whose messages would duplicate ours.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
# This reads an AVI by its index, so frames after a damaged stretch keep their true times.
os.environ.setdefault("OPENCV_FFMPEG_CAPTURE_OPTIONS", "fflags;+sortdts")


def _decoded(capture: cv2.VideoCapture) -> Iterator[tuple[float, np.ndarray]]:
    """Yields each picture after its time in seconds, and reads on past damaged frames."""
    failures = 0
    while failures < _MAX_FAILURES:
        is_read, picture = capture.read()
        failures = 0 if is_read else failures + 1
        if is_read:
            yield capture.get(cv2.CAP_PROP_POS_MSEC) / 1000, picture


def _read(path: Path, options: GeometryOptions, _stream: str | None) -> Iterator[Frame]:
    """Yields the video's frames, each stamped with its time from the video's start."""
    capture, build = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG), PingBuilder(options)
    try:
        if not capture.isOpened():
            raise SonarError(f"{path} is not a video that can be read: it may be cut short")
        sides = cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FRAME_WIDTH
        check_size(*(int(capture.get(side)) for side in sides))
        stated, rate = capture.get(cv2.CAP_PROP_FRAME_COUNT), capture.get(cv2.CAP_PROP_FPS)
        count, gaps, last = 0, 0, 0.0
        for seconds, picture in _decoded(capture):
            yield Frame.read(count, partial(build, picture), stamp=nanoseconds(seconds))
            gaps += (seconds - last) * rate > _GAP_PERIODS
            count, last = count + 1, seconds
        if count < stated and (last + _SLACK_SECONDS) * rate < stated - 1:
            raise CutShort(path)
        # Other containers only estimate their count, and a screen recorder's rate may vary.
        is_counted = path.suffix.lower() in _COUNTING_SUFFIXES
        if count < stated and (is_counted or 0 < gaps <= 1 + _MAX_GAP_SHARE * count):
            raise Damaged(path, f"a stretch of {stated - count:.0f} of its {stated:.0f} frames")
    finally:
        capture.release()


READER = Reader(_SUFFIXES, _read)
