"""`sonar-synth evaluate`."""

from __future__ import annotations

import json
from argparse import Namespace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..detect import Detector
from ..errors import SonarError
from ..evaluation.scenes import read_scenes
from ..evaluation.scoring import LOWEST_SCORE, Outcome, class_scores, stray_boxes
from ..io.files import check_unused, new_folder
from ..io.labelled import class_name
from ..io.scored_frames import open_scored_frames
from ..options import DetectOptions
from ..sonar import Annotation, Ping
from .flags import given


def _classes(args: Namespace, detector: Detector, truths: list[list[Annotation]]) -> list[str]:
    known = detector.model.classes
    classes = list(map(class_name, args.classes or known))
    if unknown := set(classes) - set(known):
        raise SonarError(f"the model has no class {unknown.pop()}: it has {', '.join(known)}")
    present = {each.label for truth in truths for each in truth}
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
    flags.pop("classes", None)  # Here they are the ones to score.
    options = DetectOptions(**flags)
    if args.out:
        check_unused(args.out)
        from ..evaluation import report
    detector = Detector(**flags | {"min_score": min(LOWEST_SCORE, options.min_score)})
    frames = open_scored_frames(
        args.data, options, args.topic, args.format or "auto", dict(args.map or ())
    )
    classes = _classes(args, detector, frames.truths)
    scenes = read_scenes(args.scenes, list(map(Path, frames.names))) if args.scenes else None

    truths = enumerate(tqdm(frames.truths, unit="frame", disable=None))
    pairs = ((frames.ping(index), truth) for index, truth in truths)
    outcomes = [
        Outcome(result.detections, truth)
        for (_, truth), result in detector.in_each(pairs, lambda pair: pair[0])
        if result
    ]
    scores = {name: class_scores(outcomes, name, options.min_score, scenes) for name in classes}
    print(
        f"{len(outcomes)} frames; recall and false boxes at score {options.min_score} and IoU 0.25"
    )
    print(_table(scores))
    strays = stray_boxes(outcomes, options.min_score)
    print(f"{strays:.3f} boxes a frame, of any class, touch no labelled object")
    if args.out:

        def frame(index: int) -> tuple[str, Ping]:
            return frames.names[index], frames.ping(index)

        summary = {"frames": len(outcomes), "min_score": options.min_score, "classes": scores}
        summary["stray_per_frame"] = strays
        (new_folder(args.out) / "scores.json").write_text(json.dumps(summary, indent=2) + "\n")
        report.plot_precision_recall(outcomes, classes, args.out / "precision_recall.png")
        report.draw_worst_errors(
            outcomes, classes, options.min_score, frame, args.out / "worst_errors.png"
        )
