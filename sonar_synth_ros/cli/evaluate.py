"""Implements `sonar-synth evaluate`."""

import json
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..datasets.evaluation_set import open_evaluation_set
from ..datasets.labelled import class_name
from ..detect import Model
from ..errors import SonarError
from ..evaluation import report
from ..evaluation.scenes import read_scenes
from ..evaluation.scoring import WALL, Outcome, class_scores, correct_label_counts, stray_boxes
from ..outputs.records import text_table
from ..pipeline import Pipeline
from ..settings.options import DetectOptions, TrackOptions
from ..sonar import OBJECT, Frame, Ping
from ..system.writing import check_new_folder, new_folder
from .flags import given


def _classes(args: Namespace, model: Model, present: set[str]) -> list[str]:
    """Returns the model's classes that are scored, given those that are `present` in the labels.

    `object` is among them only if it is asked for or labelled.
    """
    known = {class_name(name): name for name in model.classes}
    asked = list(map(class_name, args.classes or ()))
    listed = ", ".join(model.classes)
    if unknown := set(asked) - set(known):
        raise SonarError(f"the model has no class {unknown.pop()}: it has {listed}")
    if present and not present & set(known) and not asked:
        raise SonarError(
            f"the labels have {', '.join(sorted(present))}, and the model has {listed}: match "
            "them with --map THEIRS=OURS, score contacts whatever their names with --any-class, "
            "or count false boxes alone with --classes"
        )
    return [known[name] for name in asked or known if asked or name != OBJECT or name in present]


def _labels_that_count(args: Namespace, present: set[str]) -> set[str]:
    """Returns the labels' classes that `--any-class` scores against, which `--classes` chooses."""
    asked = set(map(class_name, args.classes or ()))
    if unknown := asked - present:
        listed = ", ".join(sorted(present)) or "none"
        raise SonarError(f"the labels have no class {unknown.pop()}: they have {listed}")
    return asked or present - {WALL}


def _table(scores: dict[str, dict[str, Any]]) -> str:
    def cell(row: dict[str, Any], key: str) -> str:
        spread = row.get(f"{key}_interval")
        value = "-" if row[key] is None else f"{row[key]:.3f}"
        return value + (f" ({spread[0]:.2f} to {spread[1]:.2f})" if spread else "")

    keys = ("ap25", "ap50", "recall", "false_per_frame")
    rows = [["class", "objects", "AP@0.25", "AP@0.5", "recall", "false/frame"]]
    for name, row in scores.items():
        rows.append([name, str(row["objects"]), *(cell(row, key) for key in keys)])
    return "\n".join(text_table(rows))


def run(args: Namespace) -> None:
    """Scores a model on labelled frames and prints the scores.

    `--out` gets them too, with plots.
    """
    flags = given(args, DetectOptions)
    flags.pop("classes", None)  # Here `--classes` chooses what is scored, and not what is reported.
    options = TrackOptions(**flags)
    if args.out:
        check_new_folder(args.out)
    pipeline = Pipeline(options)
    model = pipeline.detector.model
    renames = dict(args.map or ())
    frames = open_evaluation_set(args.data, options, args.topic, args.format or "auto", renames)
    present = {each.label for truth in frames.truths for each in truth}
    counted = _labels_that_count(args, present) if args.any_class else present
    names = [OBJECT] if args.any_class else _classes(args, model, present)
    scenes = read_scenes(args.scenes, list(map(Path, frames.names))) if args.scenes else None

    inputs = (Frame(frames.ping(index), name=name) for index, name in enumerate(frames.names))
    results = pipeline.run(inputs)
    outcomes, reported = [], []
    for truth, result in zip(tqdm(frames.truths, unit="frame", disable=None), results, strict=True):
        reported.append(Outcome(result.detections, truth))
        if args.any_class:
            truth = [replace(each, label=OBJECT) for each in truth if each.label in counted]
        outcomes.append(Outcome.by_class(result, truth, names))
    by_class = model.scores_by_class(options.min_scores)
    lowest = {class_name(name): by_class.get(name, options.min_score) for name in names}
    scores = {name: class_scores(outcomes, name, score, scenes) for name, score in lowest.items()}
    at = ", ".join([str(options.min_score), *(f"{n} {score}" for n, score in by_class.items())])
    print(f"{len(outcomes)} frames; recall and false boxes at score {at} and IoU 0.25")
    if left_out := present - counted:
        print(f"labels of {', '.join(sorted(left_out))} are left out")
    print(_table(scores))
    strays, (right, named) = stray_boxes(reported), correct_label_counts(reported)
    print(f"{strays:.3f} boxes a frame, of any class, touch no labelled object")
    if present - {OBJECT}:
        print(f"{right} of {named} named detections lie on an object of their class")
    if args.out:

        def frame(index: int) -> tuple[str, Ping]:
            return frames.names[index], frames.ping(index)

        summary = {"frames": len(outcomes), "min_score": options.min_score, "classes": scores}
        summary |= {"stray_per_frame": strays, "named": named, "named_rightly": right}
        (new_folder(args.out) / "scores.json").write_text(json.dumps(summary, indent=2) + "\n")
        report.plot_precision_recall(outcomes, list(lowest), args.out / "precision_recall.png")
        report.draw_worst_errors(outcomes, lowest, frame, args.out / "worst_errors.png")
