"""The one pipeline behind the node, the command and evaluation."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..networks.devices import choose_device
from ..options import DetectOptions
from ..sonar import Cfar, Detection, Ping, PingBuilder, canvas_for
from .model import Model
from .outlines import points_of
from .runtime import Runtime, runtime_for


@dataclass(frozen=True, eq=False)
class Result:
    """Boxes and mask are in the pixels of the input as it arrived."""

    ping: Ping
    detections: list[Detection]
    cfar: Cfar

    @cached_property
    def mask(self) -> np.ndarray:
        return self.cfar.mask(self.ping)


def find_objects(ping: Ping, model: Model, run: Runtime, min_score: float) -> Iterator[Detection]:
    """Best first."""
    canvas = canvas_for(ping.geometry, model.canvas)
    outlines, scores, classes = run(canvas.draw(ping.scaled))
    scores = model.calibrated(scores, classes)
    if canvas.metres_per_pixel:
        lengths = (outlines[:, 2:4] - outlines[:, :2]).max(axis=1) * canvas.metres_per_pixel
        scores = scores * model.could_be(classes, lengths)
    kept = np.argsort(-scores)[: np.count_nonzero((scores >= min_score) & (scores > 0))]
    if not kept.size:
        return
    outlines = outlines[kept].astype(float)
    xs, ys = canvas.to_input(*points_of(outlines).transpose(2, 0, 1))
    centres = canvas.to_input(*((outlines[:, :2] + outlines[:, 2:4]) / 2).T)
    height, width = ping.image.shape
    xs, ys = xs.clip(0, width), ys.clip(0, height)
    boxes = np.c_[xs.min(axis=1), ys.min(axis=1), xs.max(axis=1), ys.max(axis=1)].tolist()
    for (x0, y0, x1, y1), score, index, x, y in zip(
        boxes, scores[kept].tolist(), classes[kept], *centres, strict=True
    ):
        if x1 > x0 and y1 > y0:
            range_m, bearing = ping.geometry.locate(min(max(x, x0), x1), min(max(y, y0), y1))
            bearing_deg = None if bearing is None else math.degrees(bearing)
            yield Detection(model.classes[index], score, (x0, y0, x1, y1), range_m, bearing_deg)


class Detector:
    """Takes `DetectOptions`, whole or by keyword: `Detector(fov=130, min_score=0.7)`."""

    def __init__(self, options: DetectOptions | None = None, /, **keywords: Any) -> None:
        if options and keywords:
            raise TypeError("give options or keywords, not both")
        self.options = options = options or DetectOptions(**keywords)
        self.model = Model.load(options.model)
        self.classes = self.model.chosen(options.classes)
        self.device = choose_device(options.device)
        self._run = runtime_for(self.model, self.device)
        self._cfar = Cfar(options.cfar, false_alarm_rate=options.cfar_false_alarm_rate)
        self._build_ping = PingBuilder(options)

    def __call__(self, frame: Ping | np.ndarray) -> Result:
        """A bare array takes its geometry from the options."""
        ping = frame if isinstance(frame, Ping) else self._build_ping(frame)
        found = find_objects(ping, self.model, self._run, self.options.min_score)
        return Result(ping, [each for each in found if each.label in self.classes], self._cfar)
