"""Times the scoring of detections, beside pycocotools."""

import contextlib
import io
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from ..detect import Detector
from ..evaluation.scoring import IOUS, LOWEST_SCORE, Outcome, class_scores
from ..sonar import Annotation, Detection
from . import peers, samples
from .bench import USUAL_SIZE, Bench, run_command
from .table import Size


def _coco(frames: Sequence[Sequence[Annotation | Detection]], classes: Sequence[str]) -> COCO:
    """Returns each frame's annotations or detections as a data set of pycocotools."""
    records: list[dict[str, Any]] = []
    for index, each in ((index, each) for index, frame in enumerate(frames) for each in frame):
        x0, y0, x1, y1 = each.box
        records.append(
            {"id": len(records) + 1, "image_id": index, "category_id": classes.index(each.label)}
            | {"bbox": [x0, y0, x1 - x0, y1 - y0], "area": 1, "score": getattr(each, "score", 1)}
            | {"iscrowd": getattr(each, "difficult", False)}
        )
    coco = COCO()
    listed = {"images": len(frames), "categories": len(classes)}
    coco.dataset = {key: [{"id": n} for n in range(count)] for key, count in listed.items()}
    coco.dataset["annotations"] = records
    coco.createIndex()
    return coco


def _pycocotools(outcomes: Sequence[Outcome], classes: Sequence[str]) -> None:
    """Scores the outcomes with pycocotools, at our two IoUs alone and with no split by area."""
    with contextlib.redirect_stdout(io.StringIO()):
        truth = _coco([each.truth for each in outcomes], classes)
        scorer = COCOeval(truth, _coco([each.detections for each in outcomes], classes), "bbox")
        scorer.params.iouThrs, scorer.params.maxDets = np.array(IOUS), [100]
        scorer.params.areaRng, scorer.params.areaRngLbl = [[0, 1e10]], ["all"]
        scorer.evaluate()
        scorer.accumulate()


def _ours(outcomes: Sequence[Outcome], classes: Sequence[str]) -> object:
    return [class_scores(outcomes, name, 0.5) for name in classes]


def _command(bench: Bench, size: Size) -> None:
    """Times `sonar-synth evaluate` on a simulated bag, beside a peer's detection alone."""

    def arguments(count: int) -> list[object]:
        bag = bench.folder / f"{size}-{count}"
        sides = "--bins", size.bins, "--beams", size.beams
        run_command("simulate", "--bag", bag, "--count", count, *sides)
        return ["evaluate", bag, "--model", bench.model, "--device", "cpu"]

    peer = peers.light_detector(bench.yolo, next(samples.pings(size)).image)
    length = max(2, bench.usual_length(size) // 2)
    bench.command("evaluate", size, arguments, bench.milliseconds(peer), length=length)


def run(bench: Bench) -> None:
    """Times scoring from Python for two numbers of frames, and the command at each size."""
    detector = Detector(model=bench.model, device="cpu", min_score=LOWEST_SCORE)
    frames = samples.frames(USUAL_SIZE)
    outcomes = [Outcome(detector(each.ping).detections, each.annotations) for each in frames]
    classes = list(dict.fromkeys([*detector.classes, "person", "tyre"]))
    for count in (4 * bench.frames, 40 * bench.frames):
        given = [outcomes[index % len(outcomes)] for index in range(count)], classes
        peer = {"pycocotools": partial(_pycocotools, *given)}
        bench.compare(f"score {count} frames", None, partial(_ours, *given), peer, each=count)
    for size in bench.sizes:
        _command(bench, size)
