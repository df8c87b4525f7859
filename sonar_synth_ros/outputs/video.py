"""Writes the annotated video, with one picture for each frame."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import cv2
import numpy as np

from ..errors import SonarError
from ..sonar import Frame
from ..sonar.frame import USUAL_PERIOD
from ..system.writing import staged
from .sheets import write_text

# The video's size and rate are chosen from this many frames at its start.
_PROBE_FRAMES = 12
# The limits of the video's height and width, in pixels.
_SMALLEST, _LARGEST = (160, 320), (1080, 1920)
# The limits of its rate, in frames per second.
_RATE_LIMITS = 1, 60
_BLANK = np.zeros((*_SMALLEST, 3), np.uint8)


class _Video:
    """A video file that takes its size and rate from its first frames, and fits later ones in."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._pending: list[tuple[int, str, np.ndarray]] = []
        self._writer: cv2.VideoWriter | None = None
        self._shape, self._count = _SMALLEST, 0

    def add(self, frame: Frame, overlay: np.ndarray | None) -> None:
        """Appends a frame's BGR overlay, captioned with its name. None gives a black picture."""
        caption = f"{frame.name}{': not read' if frame.error else ''}"
        picture = _BLANK if overlay is None else overlay
        self._pending.append((frame.time, caption.encode(errors="replace").decode(), picture))
        if self._writer or len(self._pending) == _PROBE_FRAMES:
            self._flush()

    def _open(self) -> cv2.VideoWriter:
        steps = np.diff([float(time) for time, _, _ in self._pending])
        period = np.median(steps[steps > 0]) if (steps > 0).any() else USUAL_PERIOD
        rate = round(float(np.clip(1e9 / period, *_RATE_LIMITS)), 2)
        largest = np.max([picture.shape[:2] for _, _, picture in self._pending], axis=0)
        height, width = (np.clip(largest + largest % 2, _SMALLEST, _LARGEST)).tolist()
        self._shape = height, width
        codec = cv2.VideoWriter.fourcc(*"mp4v")
        writer = cv2.VideoWriter(str(self._path), cv2.CAP_FFMPEG, codec, rate, (width, height))
        if not writer.isOpened():
            raise SonarError(f"OpenCV cannot write the video {self._path}")
        return writer

    def _fitted(self, picture: np.ndarray) -> np.ndarray:
        """Returns the picture at the video's size, shrunk if needed and padded with black."""
        scale = min(np.divide(self._shape, picture.shape[:2]))
        if scale < 1:
            size = [max(1, int(side * scale)) for side in picture.shape[1::-1]]
            picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
        above, beside = np.subtract(self._shape, picture.shape[:2]).tolist()
        margins = above, 0, beside // 2, beside - beside // 2
        return cv2.copyMakeBorder(picture, *margins, cv2.BORDER_CONSTANT)

    def _flush(self) -> None:
        self._writer = self._writer or self._open()
        for _, caption, picture in self._pending:
            fitted = self._fitted(picture)
            write_text(fitted, caption, 6, fitted.shape[0] - 8)
            self._writer.write(fitted)
            self._count += 1
        self._pending.clear()

    def close(self) -> None:
        """Writes any pending frames, and closes the file."""
        if self._pending:
            self._flush()
        if self._writer:
            self._writer.release()

    def check(self) -> None:
        """Raises `SonarError` if the closed file lacks frames. OpenCV reports no failed write."""
        if not self._count:
            return
        capture = cv2.VideoCapture(str(self._path), cv2.CAP_FFMPEG)
        stored = capture.get(cv2.CAP_PROP_FRAME_COUNT)
        capture.release()
        if stored != self._count:
            raise SonarError(f"the video {self._path} could not be written: is the disk full?")


@contextmanager
def video_output(path: Path) -> Iterator[Callable[[Frame, np.ndarray | None], None]]:
    """Yields a function that appends a frame's BGR overlay, or None, to the video at `path`."""
    # FFmpeg chooses the container by the suffix.
    with staged(path, path.suffix) as unfinished:
        with closing(_Video(unfinished)) as video:
            yield video.add
        video.check()
