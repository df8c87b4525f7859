"""Times the overlay and the report."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ..outputs.overlay import draw_overlay
from ..outputs.report import report_output
from ..pipeline import Pipeline
from ..recordings.recording import Recording
from ..sonar import Frame, Result
from . import samples
from .bench import Bench


def _report(path: Path, results: Sequence[Result], pipeline: Pipeline) -> None:
    with report_output(path, Recording(path), "", pipeline.tracker) as add:
        for result in results:
            add(result)
    path.unlink()


def run(bench: Bench) -> None:
    """Times drawing one overlay, and writing the report for each contact, at each size."""
    for size in bench.sizes:
        pipeline = Pipeline(model=bench.model, device="cpu", min_score=0.1)
        # Each frame is a file of its own, so each detection gets a row and a thumbnail.
        frames = (Frame(ping, name="a.png") for ping in samples.pings(size, samples.DISTINCT))
        results = list(pipeline.run(frames))
        bench.compare("overlay", size, partial(draw_overlay, results[0]), {})
        write = partial(_report, bench.folder / "report.html", results, pipeline)
        contacts = max(1, sum(len(result.detections) for result in results))
        bench.compare("report, for each contact", size, write, {}, each=contacts)
