"""The overlay and the report, beside Matplotlib."""

from __future__ import annotations

import io
from collections.abc import Sequence
from pathlib import Path

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from ..detect import Detector, Result
from ..io.outputs import Finding
from ..io.outputs.report import report_output
from ..io.overlay import draw_overlay
from ..io.recording import Frame, Recording
from ..options import TrackOptions
from ..track import Tracker
from . import samples
from .bench import Bench
from .table import Size


def _plotted(result: Result) -> FigureCanvasAgg:
    """Not even as a fan, which would take it far longer."""
    figure = Figure((8.7, 4.8))
    axes = figure.add_axes((0, 0, 1, 1), frameon=False, xticks=[], yticks=[])
    axes.imshow(result.ping.image, aspect="auto", interpolation="nearest")
    for x0, y0, x1, y1 in (each.box for each in result.detections):
        axes.add_patch(Rectangle((x0, y0), x1 - x0, y1 - y0, fill=False))
    (canvas := FigureCanvasAgg(figure)).draw()
    return canvas


def _thumbnail(result: Result) -> None:
    figure = Figure((1.28, 1.28))
    for x0, y0, x1, y1 in (map(int, each.box) for each in result.detections[:1]):
        axes = figure.add_axes((0, 0, 1, 1), frameon=False, xticks=[], yticks=[])
        axes.imshow(result.ping.image[y0 : y1 + 1, x0 : x1 + 1])
    figure.savefig(io.BytesIO(), format="jpg")


def _report(path: Path, results: Sequence[Result]) -> None:
    """Each frame is a file of its own, so each detection gets a row and a thumbnail."""
    tracker = Tracker(TrackOptions())
    with report_output(path, Recording(path), "", tracker) as add:
        for index, result in enumerate(results):
            frame, best = Frame(f"{index}.png", "", result.ping), result.detections[:1]
            add(Finding(index, frame, best, None, tracker(result.ping, best, frame.viewpoint)))
    path.unlink()


def _at(bench: Bench, size: Size) -> None:
    detector = Detector(model=bench.model, device="cpu", min_score=0.1)
    results = list(map(detector, samples.pings(size, samples.DISTINCT)))
    first = results[0]
    plot = {"Matplotlib": lambda: _plotted(first)}
    bench.compare("overlay", size, lambda: draw_overlay(first.ping, first.detections), plot)
    bench.compare(
        "report, for each contact",
        size,
        lambda: _report(bench.folder / "report.html", results),
        {"Matplotlib's thumbnails alone": lambda: list(map(_thumbnail, results))},
        each=len(results),
    )


def run(bench: Bench) -> None:
    for size in bench.sizes:
        _at(bench, size)
