"""`sonar-synth evaluate`."""

from __future__ import annotations

import csv
import json
from argparse import Namespace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..detect import Detector
from ..errors import SonarError
from ..evaluation.scoring import LOWEST_SCORE, Outcome, class_scores
from ..io.files import check_unused, new_folder
from ..io.labelled import LabelledFrame, class_name, read_labelled
from ..options import DetectOptions
from ..sonar import Ping, PingBuilder
from .flags import given


def _scenes(path: Path, frames: list[LabelledFrame]) -> list[str]:
    try:
        rows = csv.DictReader(path.read_text("utf-8-sig").splitlines())
        scene_of = {row["file"]: row["scene"] for row in rows}
        return [scene_of[frame.path.name] for frame in frames]
    except (KeyError, UnicodeError) as error:
        raise SonarError(
            f"{path} needs columns file and scene, and a row for each frame: {error} is missing"
        ) from None


def _classes(args: Namespace, detector: Detector, frames: list[LabelledFrame]) -> list[str]:
    known = detector.model.classes
    classes = list(map(class_name, args.classes or known))
    if unknown := set(classes) - set(known):
        raise SonarError(f"the model has no class {unknown.pop()}: it has {', '.join(known)}")
    present = {each.label for frame in frames for each in frame.annotations}
    if present and not present & set(classes) and not args.classes:
        raise SonarError(
            f"the labels have {', '.join(sorted(present))}, and the model has {', '.join(known)}: "
            "match them with --map THEIRS=OURS, or count false boxes alone with --classes"
        )
    return classes


def _table(scores: dict[str, dict[str, Any]]) -> str:
    def cell(row: dict[str, Any], key: str) -> str:
        spread = row.get(f"{key}_interval")
        value = "-" if row[key] is None else f"{row[key]:.3f}"
        return value + (f" ({spread[0]:.2f} to {spread[1]:.2f})" if spread else "")

    keys = ("ap25", "ap50", "recall", "false_per_frame")
    rows = [["class", "objects", "AP@0.25", "AP@0.5", "recall", "false/frame"]]
    rows += [
        [name, str(row["objects"]), *(cell(row, k) for k in keys)] for name, row in scores.items()
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def run(args: Namespace) -> None:
    flags = given(args, DetectOptions)
    options = DetectOptions(**flags)
    if args.out:
        check_unused(args.out)
        from ..evaluation import report
    detector = Detector(**flags | {"min_score": min(LOWEST_SCORE, options.min_score)})
    frames = read_labelled(
        args.data, label_format=args.format or "auto", renames=dict(args.map or ())
    )
    classes = _classes(args, detector, frames)
    scenes = _scenes(args.scenes, frames) if args.scenes else None

    build = PingBuilder(options)
    outcomes = [
        Outcome(detector(frame.ping(build)).detections, frame.annotations)
        for frame in tqdm(frames, unit="frame", disable=None)
    ]
    scores = {name: class_scores(outcomes, name, options.min_score, scenes) for name in classes}
    print(f"{len(frames)} frames; recall and false boxes at score {options.min_score} and IoU 0.25")
    print(_table(scores))
    if args.out:

        def frame(index: int) -> tuple[str, Ping]:
            return frames[index].path.name, frames[index].ping(build)

        summary = {"frames": len(frames), "min_score": options.min_score, "classes": scores}
        (new_folder(args.out) / "scores.json").write_text(json.dumps(summary, indent=2) + "\n")
        report.plot_precision_recall(outcomes, classes, args.out / "precision_recall.png")
        report.draw_worst_errors(
            outcomes, classes, options.min_score, frame, args.out / "worst_errors.png"
        )
