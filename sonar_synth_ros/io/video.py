"""Video files, such as screen recordings of a vendor's viewer."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2

from ..errors import SonarError
from ..options import GeometryOptions
from ..sonar import PingBuilder
from ..sonar.ping import check_size
from .binary import CutShort
from .recording import Frame, nanoseconds

VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".wmv", ".mpg", ".mpeg", ".ts")
# Containers state their length loosely.
_SLACK_SECONDS = 0.5

# FFmpeg's own complaints would come on top of ours.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")


def read_video(path: Path, options: GeometryOptions) -> Iterator[Frame]:
    """A frame's stamp is its time from the video's start."""
    capture, build = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG), PingBuilder(options)
    try:
        if not capture.isOpened():
            raise SonarError(f"{path} is not a video that can be read: it may be cut short")
        sides = cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FRAME_WIDTH
        check_size(*(int(capture.get(side)) for side in sides))
        index, seconds = 0, 0.0
        while (decoded := capture.read())[0]:
            seconds = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            yield Frame.read(index, partial(build, decoded[1]), stamp=nanoseconds(seconds))
            index += 1
        stated, rate = capture.get(cv2.CAP_PROP_FRAME_COUNT), capture.get(cv2.CAP_PROP_FPS)
        if index < stated and (seconds + _SLACK_SECONDS) * rate < stated - 1:
            raise CutShort(path)
    finally:
        capture.release()
