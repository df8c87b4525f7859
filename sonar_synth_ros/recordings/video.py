"""Video files, such as screen recordings of a vendor's viewer."""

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
# Containers state their length loosely.
_SLACK_SECONDS = 0.5
_COUNTING_SUFFIXES = (".avi",)
_MAX_FAILURES, _STEADY_GAP_SHARE = 300, 0.05

# FFmpeg's own complaints would come on top of ours.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
# An AVI is then read by its index, so frames after a damaged stretch keep their true times.
os.environ.setdefault("OPENCV_FFMPEG_CAPTURE_OPTIONS", "fflags;+sortdts")


def _decoded(capture: cv2.VideoCapture) -> Iterator[tuple[float, np.ndarray]]:
    """Yields each picture with its time in seconds. A failure may be damage, and not the end."""
    failures = 0
    while failures < _MAX_FAILURES:
        is_read, picture = capture.read()
        failures = 0 if is_read else failures + 1
        if is_read:
            yield capture.get(cv2.CAP_PROP_POS_MSEC) / 1000, picture


def _read(path: Path, options: GeometryOptions, _stream: str | None) -> Iterator[Frame]:
    """A frame's stamp is its time from the video's start."""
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
            count, gaps, last = count + 1, gaps + ((seconds - last) * rate > 1.5), seconds
        if count < stated and (last + _SLACK_SECONDS) * rate < stated - 1:
            raise CutShort(path)
        # Other containers only estimate their count, and a screen recorder's rate may vary.
        is_counted = path.suffix.lower() in _COUNTING_SUFFIXES
        if count < stated and (is_counted or 0 < gaps <= 1 + _STEADY_GAP_SHARE * count):
            raise Damaged(path, f"a stretch of {stated - count:.0f} of its {stated:.0f} frames")
    finally:
        capture.release()


READER = Reader(_SUFFIXES, _read)
