"""The one pipeline behind the node, the command and evaluation."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import cv2
import numpy as np

from ..errors import SonarError
from ..networks.devices import choose_device
from ..options import DetectOptions
from ..parallel import in_order, thread_count
from ..sonar import Canvas, Cfar, Detection, Ping, PingBuilder, canvas_for
from .contacts import Candidates, Contact, Selection
from .model import Model
from .outlines import points_of
from .runtime import Draw, Runtime, onnx_runtime, runtime_for

Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class Result:
    """Boxes and mask are in the pixels of the input as it arrived."""

    ping: Ping
    detections: list[Detection]
    cfar: Cfar
    faint: Sequence[Detection]
    """Those that score a little too low to report, which help tracking."""
    _source: tuple[Selection, Canvas, Candidates]

    def scored_as(self, name: str, min_score: float) -> list[Detection]:
        """Returns what `classes=name` would give, without running the network again.

        For `object` that is every contact with its objectness, also from a model that lacks it.
        """
        select, canvas, candidates = self._source
        classes = (name,) if name in select.model.classes else select.model.classes
        select = replace(select, classes=classes, min_score=min_score, min_scores={})
        found, _ = _detections(self.ping, canvas, select(candidates))
        return [replace(each, label=name) for each in found]

    @cached_property
    def mask(self) -> np.ndarray:
        return self.cfar.mask(self.ping)


def _candidates(ping: Ping, canvas: Canvas, model: Model, run: Runtime, draw: Draw) -> Candidates:
    """The scores are calibrated, and are 0 for a class that cannot be of the box's size."""
    outlines, scores = Candidates.of_rows(run(draw(canvas, ping.scaled)), len(model.classes))
    scores = model.calibrated(scores)
    if canvas.metres_per_pixel:
        lengths = (outlines[:, 2:4] - outlines[:, :2]).max(axis=1) * canvas.metres_per_pixel
        scores *= model.could_be(lengths)
    return Candidates(outlines, scores)


def _detections(
    ping: Ping, canvas: Canvas, contacts: Sequence[Contact]
) -> tuple[list[Detection], list[Detection]]:
    """Returns those to report and the faint ones, in the ping's own pixels."""
    reported, faint = list[Detection](), list[Detection]()
    outlines = np.array([each.outline for each in contacts]).reshape(-1, 8)
    xs, ys = canvas.to_input(*points_of(outlines).transpose(2, 0, 1))
    centres = canvas.to_input(*((outlines[:, :2] + outlines[:, 2:4]) / 2).T)
    height, width = ping.image.shape
    xs, ys = xs.clip(0, width), ys.clip(0, height)
    boxes = np.c_[xs.min(axis=1), ys.min(axis=1), xs.max(axis=1), ys.max(axis=1)].tolist()
    for each, (x0, y0, x1, y1), x, y in zip(contacts, boxes, *centres, strict=True):
        if x1 > x0 and y1 > y0:
            range_m, bearing = ping.geometry.locate(min(max(x, x0), x1), min(max(y, y0), y1))
            place = (x0, y0, x1, y1), range_m, None if bearing is None else math.degrees(bearing)
            found = Detection(each.label, each.score, *place, each.objectness, each.runners_up)
            (faint if each.is_faint else reported).append(found)
    return reported, faint


def result_of(
    ping: Ping, select: Selection, run: Runtime, draw: Draw = Canvas.draw, cfar: Cfar | None = None
) -> Result:
    canvas = canvas_for(ping.geometry, select.model.canvas)
    candidates = _candidates(ping, canvas, select.model, run, draw)
    reported, faint = _detections(ping, canvas, select(candidates))
    return Result(ping, reported, cfar or Cfar(), faint, (select, canvas, candidates))


def find_objects(
    ping: Ping, model: Model, run: Runtime, min_score: float, draw: Draw = Canvas.draw
) -> Iterator[Detection]:
    """Yields the ping's detections, best first, from any runtime of the model's graph."""
    yield from result_of(ping, Selection(model, model.classes, min_score), run, draw).detections


class Detector:
    """Finds objects. Takes `DetectOptions`, whole or by keyword: `Detector(fov=130)`."""

    def __init__(self, options: DetectOptions | None = None, /, **keywords: Any) -> None:
        if options and keywords:
            raise TypeError("give options or keywords, not both")
        options = options or DetectOptions.of(keywords)
        self.model = Model.load(options.model)
        self._adopt(options)
        self.device = choose_device(options.device)
        if options.threads:
            cv2.setNumThreads(options.threads)
        self._draw, self._run = runtime_for(self.model, self.device, options.threads)

    def _adopt(self, options: DetectOptions) -> None:
        self.options = options
        self.classes = self.model.chosen(options.classes)
        by_class = self.model.scores_by_class(options.min_scores)
        self._select = Selection(self.model, self.classes, options.min_score, by_class)
        self._cfar = Cfar(options.cfar, false_alarm_rate=options.cfar_false_alarm_rate)
        self._build_ping = PingBuilder(options)

    def with_options(self, options: DetectOptions) -> Detector:
        """Another that shares this one's model, device and threads."""
        other = copy.copy(self)
        other._adopt(options)
        return other

    def warm_up(self) -> None:
        """Run the network until it is up to speed, and prove that it suits its card."""
        noise = np.random.default_rng(0).integers(256, size=self.model.canvas, dtype=np.uint8)
        try:
            for _ in range(3 if self.device == "cuda" else 1):
                rows = self._run(noise)
            is_sound = np.isfinite(Candidates.of_rows(rows, len(self.model.classes)).scores).all()
        except Exception as error:  # The runtimes' errors share no narrower base.
            raise SonarError(
                f"{self.model.folder} does not run as its card says: {error}"
            ) from None
        if not is_sound:
            raise SonarError(f"{self.model.folder} gives scores that are not numbers")

    def __call__(self, frame: Ping | np.ndarray) -> Result:
        """A bare array takes its geometry from the options."""
        ping = frame if isinstance(frame, Ping) else self._build_ping(np.asarray(frame))
        return self._result(ping, self._run)

    def in_each(
        self, items: Iterable[Item], ping_of: Callable[[Item], Ping | None]
    ) -> Iterator[tuple[Item, Result | None]]:
        """For a recording, in order. A ping on each core is faster than each ping on all."""
        threads = thread_count(self.options.threads) if self.device == "cpu" else 1
        run = self._run if threads == 1 else onnx_runtime(self.model, 1)

        def served(item: Item) -> tuple[Item, Result | None]:
            ping = ping_of(item)
            return item, self._result(ping, run) if ping else None

        if threads == 1:
            return map(served, items)
        return in_order(ThreadPoolExecutor(threads), served, items, 2 * threads)

    def _result(self, ping: Ping, run: Runtime) -> Result:
        return result_of(ping, self._select, run, self._draw, self._cfar)
