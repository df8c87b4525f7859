"""Provides `Detector`, which joins a model, its options and the device that it runs on."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import cv2
import numpy as np

from ..errors import SonarError
from ..networks.devices import choose_device
from ..settings.options import DetectOptions
from ..sonar import Cfar, Frame, Ping, PingBuilder
from ..sonar.result import Result
from ..system.parallel import ordered_map, thread_count
from .contacts import Candidates, Selection
from .model import Model
from .pipeline import result_of
from .runtime import Runtime, onnx_runtime, runtime_for


class Detector:
    """Finds objects in sonar pings.

    It takes `DetectOptions`, either whole or by keyword, as in `Detector(fov=130)`. It raises
    `SonarError` if the model, a class or the device is not available.
    """

    def __init__(self, options: DetectOptions | None = None, /, **keywords: Any) -> None:
        options = DetectOptions.whole_or_by_keyword(options, keywords)
        self.model = Model.load(options.model)
        self._set_options(options)
        self.device = choose_device(options.device)
        if options.threads:
            cv2.setNumThreads(options.threads)
        self._draw, self._run = runtime_for(self.model, self.device, options.threads)

    def _set_options(self, options: DetectOptions) -> None:
        self.options = options
        self.classes = self.model.chosen(options.classes)
        by_class = self.model.scores_by_class(options.min_scores)
        self._select = Selection(self.model, self.classes, options.min_score, by_class)
        self._cfar = Cfar(options.cfar, false_alarm_rate=options.cfar_false_alarm_rate)
        self._build_ping = PingBuilder(options)

    def with_options(self, options: DetectOptions) -> Detector:
        """Returns a detector with new options that shares this one's model, device and threads."""
        other = copy.copy(self)
        other._set_options(options)
        return other

    def warm_up(self) -> None:
        """Runs the network on noise until it is up to speed.

        It raises `SonarError` if the network does not match its model card, or if its scores are
        not finite.
        """
        folder = self.model.folder
        noise = np.random.default_rng(0).integers(256, size=self.model.canvas, dtype=np.uint8)
        try:
            for _ in range(3 if self.device == "cuda" else 1):
                rows = self._run(noise)
            is_finite = np.isfinite(Candidates.of_rows(rows, len(self.model.classes)).scores).all()
        except Exception as error:  # The runtimes' errors share no narrower base.
            raise SonarError(f"{folder} does not run as its card says: {error}") from None
        if not is_finite:
            raise SonarError(f"{folder} gives scores that are not numbers")

    def frame_of(self, given: Frame | Ping | np.ndarray) -> Frame:
        """Returns the input as a frame. A bare array takes its geometry from the options."""
        if isinstance(given, Frame):
            return given
        return Frame(given if isinstance(given, Ping) else self._build_ping(np.asarray(given)))

    def __call__(self, frame: Frame | Ping | np.ndarray) -> Result:
        """Finds the objects in one frame, ping, 2-D array of numbers or BGR picture."""
        return self._result(self._run, self.frame_of(frame))

    def map(self, frames: Iterable[Frame]) -> Iterator[Result]:
        """Yields each frame's result, in order.

        On the CPU it gives each core a frame of its own, which is faster than all cores on one.
        """
        threads = thread_count(self.options.threads) if self.device == "cpu" else 1
        if threads == 1:
            return map(self, frames)
        on_one_thread = partial(self._result, onnx_runtime(self.model, 1))
        return ordered_map(ThreadPoolExecutor(threads), on_one_thread, frames, 2 * threads)

    def _result(self, run: Runtime, frame: Frame) -> Result:
        if frame.ping is None:
            return Result(frame)
        result = result_of(frame.ping, self._select, run, self._draw)
        return replace(result, frame=frame, cfar=self._cfar)
