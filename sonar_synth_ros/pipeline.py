"""Joins detection, navigation and tracking, for the node, the commands and Python alike."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from .detect import Detector, Model
from .errors import SonarError
from .navigation.navigator import Navigator
from .navigation.place import Place
from .navigation.pose import Pose
from .recordings.formats import read_frames
from .settings.options import TrackOptions
from .sonar import Frame, Ping, Result
from .track import Track, Tracker

_log = logging.getLogger(__name__)
# No imaging sonar pings twice within this many nanoseconds.
_SHORTEST_PERIOD = 10**6


class Pipeline:
    """Detects objects in a stream of frames, places them in the world, and tracks them.

    It takes `TrackOptions`, whole or by keyword: `Pipeline(fov=130, classes="tyre")`. `warn` is
    called with a message for each problem with poses. With `load=False`, the model is not loaded
    until `load` is called.
    """

    def __init__(
        self,
        options: TrackOptions | None = None,
        /,
        *,
        warn: Callable[[str], object] = _log.warning,
        load: bool = True,
        **keywords: Any,
    ) -> None:
        self.options = TrackOptions.whole_or_by_keyword(options, keywords)
        self.navigator = Navigator(self.options, warn)
        self.tracker = Tracker(self.options)
        self._detector: Detector | None = None
        self._last_stamp: int | None = None
        if load:
            self.load()

    @property
    def is_loaded(self) -> bool:
        """Whether the model is loaded."""
        return self._detector is not None

    @property
    def detector(self) -> Detector:
        """The detector. Asking for it raises `SonarError` while the model is not loaded."""
        if self._detector is None:
            raise SonarError("the pipeline's model is not loaded")
        return self._detector

    @property
    def tracks(self) -> list[Track]:
        """The confirmed tracks that have not ended."""
        return self.tracker.confirmed

    def load(self, options: TrackOptions | None = None) -> None:
        """Loads and warms up the model that `options` name, and adopts those options.

        The default is the pipeline's current options. If loading fails, nothing changes.
        """
        detector = Detector(options or self.options)
        detector.warm_up()
        self._detector = detector
        self.options = self.tracker.options = options or self.options

    def unload(self) -> None:
        """Frees the model, and ends every track."""
        self._detector = None
        self.tracker.reset()

    def configure(self, options: TrackOptions) -> None:
        """Applies new options between frames, without reloading the model.

        If the options are bad, it raises `SonarError` and nothing changes.
        """
        if self._detector:
            self._detector = self._detector.with_options(options)
        else:
            Model.load(options.model).chosen(options.classes)
        self.options = self.tracker.options = options

    def __call__(
        self,
        frame: Frame | Ping | np.ndarray,
        stamp: int | None = None,
        pose: np.ndarray | None = None,
    ) -> Result:
        """Processes the next frame of a live stream, and returns its detections and tracks.

        `stamp` is the ping's time in nanoseconds. `pose` is a 4x4 matrix, in metres, that takes
        points to the world frame from the sonar's head, which has X forward and Y to port. With
        the option `mounting`, it is the vehicle's pose. Without a pose, that comes from what
        `navigator` has been given. Failing that, the tracks are in the sonar's frame.
        """
        frame = self.detector.frame_of(frame)
        if stamp is not None:
            frame = replace(frame, stamp=self._checked(stamp))
        if pose is not None and frame.ping:
            head = Pose.from_matrix(pose) @ (self.navigator.sources.mounting or Pose())
            placed = head @ Pose.from_axes(frame.ping.axes).inverse()
            frame = replace(frame, place=Place(self.options.world_frame or "odom", placed))
        if frame.place:
            return self._track(self.detector(frame))
        result = self.detector(self.navigator.upright(frame))
        # The pose is looked up last, since newer ones may arrive while the network runs.
        frame = replace(result.frame, place=self.navigator.place(frame))
        return self._track(replace(result, frame=frame))

    def run(
        self, source: str | Path | Iterable[Frame], topic: str | None = None
    ) -> Iterator[Result]:
        """Yields the result of each frame of a recording, in order, with a bag's own poses.

        `source` is a path, or frames that have been read. `topic` chooses among a bag's topics.
        """
        if isinstance(source, (str, Path)):
            source = read_frames(source, self.options, topic)
        return map(self._track, self.detector.map(source))

    def _checked(self, stamp: int) -> int:
        """Refuses a stamp in another unit than nanoseconds, with which no track would last."""
        if not isinstance(stamp, Integral):
            raise SonarError(f"stamp is a whole number of nanoseconds, not {stamp!r}")
        last, self._last_stamp = self._last_stamp, int(stamp)
        if last is not None and 0 < (step := int(stamp) - last) < _SHORTEST_PERIOD:
            raise SonarError(f"stamp is in nanoseconds, but two pings are only {step} apart")
        return int(stamp)

    def _track(self, result: Result) -> Result:
        return self.tracker(result) if result.frame.ping else result
