"""Takes a ping to its detections, with any runtime of the network."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..sonar import Canvas, Detection, Frame, Ping, canvas_for
from ..sonar.result import Result
from .contacts import Candidates, Contact, Selection
from .model import Model
from .outlines import points_of
from .runtime import Draw, Runtime


def _candidates(ping: Ping, canvas: Canvas, model: Model, run: Runtime, draw: Draw) -> Candidates:
    """Runs the network, and calibrates its scores. A class scores 0 on a box of the wrong size."""
    outlines, scores = Candidates.of_rows(run(draw(canvas, ping.scaled)), len(model.classes))
    scores = model.calibrated(scores)
    if canvas.metres_per_pixel:
        lengths = (outlines[:, 2:4] - outlines[:, :2]).max(axis=1) * canvas.metres_per_pixel
        scores *= model.could_be(lengths)
    return Candidates(outlines, scores)


def _detections(
    ping: Ping, canvas: Canvas, contacts: Sequence[Contact]
) -> tuple[list[Detection], list[Detection]]:
    """Returns the detections to report and the faint ones, in the ping's own pixels."""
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


def result_of(ping: Ping, select: Selection, run: Runtime, draw: Draw = Canvas.draw) -> Result:
    """Draws the ping on the model's canvas, runs the network, and reports what `select` keeps."""
    canvas = canvas_for(ping.geometry, select.model.canvas)
    candidates = _candidates(ping, canvas, select.model, run, draw)

    def scored_as(name: str, min_score: float) -> list[Detection]:
        # A model of format 1 has no `object`, so all of its classes stand for that.
        classes = (name,) if name in select.model.classes else select.model.classes
        contacts = Selection(select.model, classes, min_score)(candidates)
        found, _ = _detections(ping, canvas, contacts)
        return [replace(each, label=name) for each in found]

    return Result(Frame(ping), *_detections(ping, canvas, select(candidates)), scored_as=scored_as)


def find_objects(
    ping: Ping, model: Model, run: Runtime, min_score: float, draw: Draw = Canvas.draw
) -> Iterator[Detection]:
    """Yields the ping's detections that score at least `min_score`, best first.

    `run` is any runtime of the model's graph. It takes an 8-bit canvas (height, width), and returns
    the graph's outlines, scores and classes without their batch dimension. `draw` makes that canvas
    from the scaled ping.
    """
    yield from result_of(ping, Selection(model, model.classes, min_score), run, draw).detections
