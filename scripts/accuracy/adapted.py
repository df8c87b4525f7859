"""Scores the models that `adapt` makes from each set's `train` frames, on its `val` frames."""

import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import measures
import numpy as np
import trimesh
from matplotlib.figure import Figure
from measures import CYLINDERS, DEBRIS, mean_cell, renamed

from sonar_synth_ros.datasets.labelled import read_labelled
from sonar_synth_ros.detect import Model
from sonar_synth_ros.detect.model import CARD
from sonar_synth_ros.system.shipped import shipped

# These are the tank's classes that have a built-in shape.
_TANK_SHAPES = "tyre", "chain", "propeller", "valve", "bottle", "can", "drink-carton=box"
_LONG_STEPS, _FEW_LABELS_STEPS = 900, 120


def _made(folder: Path, *words: object) -> Path:
    """Runs `sonar-synth` to train a model into `folder`, and returns the folder.

    A finished model is kept, and an unfinished run resumes.
    """
    if not (folder / CARD).exists():
        program = Path(sys.executable).with_name("sonar-synth")
        subprocess.run([program, *map(str, words), "--out", folder], check=True, stdout=sys.stderr)
    return folder


def _adapted(folder: Path, frames: Path, targets: Sequence[str], *flags: object) -> Path:
    named = (f"--target={each}" for each in targets)
    return _made(folder, "adapt", "--recording", frames, *named, *flags)


def _valve_mesh(path: Path) -> Path:
    """Writes the mesh of a valve, as two crossed bars on a stem, and returns its path."""
    ends = np.array([((0, 0, 0), (0, 0, 1)), ((-1, 0, 1), (1, 0, 1)), ((0, -1, 1), (0, 1, 1))])
    bars = [trimesh.creation.cylinder(0.008, segment=0.12 * each, sections=8) for each in ends]
    path.parent.mkdir(parents=True, exist_ok=True)
    trimesh.util.concatenate(bars).export(path)
    return path


def label_free(data: Path, out: Path) -> Iterator[list[str]]:
    """Yields the heading and rows of the table of models that are adapted without labels.

    `data` is the folder of real sets, and `out` keeps the models.
    """
    tank, scenes = data / "aris_tank/train", measures.TANK.scenes(data)
    yield ["Frames", "`adapt`, label-free"]
    model = _adapted(out / "craft", data / "oculus_models/train", measures.CRAFT)
    yield ["`oculus_models`", mean_cell(measures.MODELS.outcomes(data, model), measures.CRAFT)]
    model = _adapted(out / "debris", tank, DEBRIS)
    yield ["`aris_tank`", mean_cell(measures.TANK.outcomes(data, model), DEBRIS, scenes)]
    model = _adapted(out / "valve", tank, [f"valve={_valve_mesh(out / 'valve.stl')}"])
    yield ["Its valves", mean_cell(measures.TANK.outcomes(data, model), ["valve"], scenes)]


def _with_all_labels(tank: Path, out: Path) -> Path:
    return _adapted(out / "labels", tank, _TANK_SHAPES, "--labels", tank, "--steps", _LONG_STEPS)


def all_labels(data: Path, out: Path) -> Iterator[list[str]]:
    """Yields the heading and row of the table for the model with all the tank's labels."""
    model = _with_all_labels(data / "aris_tank/train", out)
    outcomes = measures.TANK_AS_LABELLED.outcomes(data, model)
    cell = mean_cell(outcomes, Model.load(model).classes[:-1], measures.TANK.scenes(data), 0.5)
    yield ["Frames", "`adapt --labels`, AP at IoU 0.5"]
    yield ["`aris_tank`", cell]


def _some_labels(tank: Path, count: int, folder: Path) -> Path:
    """Copies `count` random labelled frames into `folder`, taking one for each class in turn."""
    frames = read_labelled(tank, renames=CYLINDERS)
    shuffled = [frames[index] for index in np.random.default_rng(0).permutation(len(frames))]
    folder.mkdir(parents=True, exist_ok=True)
    for turn in range(count):
        name = DEBRIS[turn % len(DEBRIS)]
        frame = next(f for f in shuffled if any(each.label == name for each in f.annotations))
        shuffled.remove(frame)
        shutil.copy(frame.path, folder)
        shutil.copy(tank / "boxes" / f"{frame.path.stem}.xml", folder)
    return folder


def _plot(counts: list[str], lines: dict[str, list[float]], path: Path) -> None:
    figure = Figure(figsize=(5.5, 3.4), layout="constrained")
    axes = figure.subplots()
    for name, values in lines.items():
        axes.plot(counts, values, "o-", label=name, clip_on=False)
    axes.set(xlabel="labelled frames", ylabel="mean AP at IoU 0.25", ylim=(0, 1))
    axes.legend()
    figure.savefig(path)


def curve(data: Path, out: Path) -> Iterator[list[str]]:
    """Yields the table of AP against the number of labelled frames, and plots it in `out`.

    For no labels and for all of them, it reuses the adapted models of the other two tables.
    """
    tank, counts = data / "aris_tank/train", ["0", "10", "50", "all"]
    flags: list[object] = ["--map", *(f"{old}={new}" for old, new in CYLINDERS.items())]
    flags += "--classes", *DEBRIS
    short = "--steps", _FEW_LABELS_STEPS
    sets = {count: _some_labels(tank, int(count), out / f"set-{count}") for count in counts[1:3]}
    with_simulation = [
        _adapted(out / "debris", tank, DEBRIS),
        *(
            _adapted(out / f"with-{n}", tank, DEBRIS, "--labels", s, *flags, *short)
            for n, s in sets.items()
        ),
        _with_all_labels(tank, out),
    ]
    alone = "train", "detector", "--recipe", shipped("config") / "study/labels_alone.yaml", *flags
    without = [
        _made(out / f"without-{count}", *alone, "--data", labels)
        for count, labels in (sets | {"all": tank}).items()
    ]

    def score(model: Path) -> float:
        outcomes = [renamed(each, CYLINDERS) for each in measures.TANK.outcomes(data, model)]
        return float(np.mean(measures.precisions(outcomes, DEBRIS, 0.25)))

    lines = {
        "With simulation": list(map(score, with_simulation)),
        "Without": [0.0, *map(score, without)],
    }
    _plot(counts, lines, out / "labels.png")
    yield ["Labelled frames", *counts]
    yield from ([name, *(f"{value:.2f}" for value in values)] for name, values in lines.items())
