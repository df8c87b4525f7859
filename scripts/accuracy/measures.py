"""Describes how each real set is scored, and runs the checks on simulated scenes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from sonar_synth_ros.datasets.labelled import class_name, read_labelled
from sonar_synth_ros.detect import Detector, Model
from sonar_synth_ros.evaluation.metrics import interval
from sonar_synth_ros.evaluation.scenes import read_scenes
from sonar_synth_ros.evaluation.scoring import Outcome, class_scores, matches
from sonar_synth_ros.settings.options import DetectOptions, GeometryOptions
from sonar_synth_ros.sim import SimConfig, SimulatedPing, Simulator
from sonar_synth_ros.sim.batch import Stream, simulated_pings
from sonar_synth_ros.sonar import Annotation, PingBuilder, Result
from sonar_synth_ros.sonar.annotation import box_iou, grouped
from sonar_synth_ros.system.parallel import cores

THRESHOLD = DetectOptions.min_score
CYLINDERS = dict.fromkeys(("bottle", "can", "shampoo-bottle", "standing-bottle"), "cylinder")
DEBRIS = "tyre", "cylinder", "chain", "propeller"
CRAFT = "plane", "boat"
_FAR = SimConfig(
    targets=("person=lying_person", "person=swimmer"),
    fov=90,
    beams=512,
    bins=1024,
    range=(0, 30),
    targets_per_scene=(4, 8),
    target_span=(0.04, 0.45),
)
_SMALL = SimConfig(
    targets=("object",),
    target_span=(0.025, 0.04),
    any_size=True,
    clutter_per_scene=(0, 0),
    strays_per_scene=(0, 0),
)
Scored = tuple[Result, Sequence[Annotation]]
"""A frame's result under the default options, and its truth."""


def by_class(frames: Sequence[Scored], classes: Sequence[str]) -> list[Outcome]:
    """Returns each frame's outcome for these classes, each scored under its own name."""
    return [Outcome.by_class(result, truth, classes) for result, truth in frames]


def any_class(frames: Sequence[Scored]) -> list[Outcome]:
    """Returns each frame's outcome with every contact scored as `object`, whatever its class."""
    return [Outcome.any_class(result, truth) for result, truth in frames]


@dataclass(frozen=True)
class RealSet:
    """A folder of labelled real frames, with how its labels and geometry are read."""

    folder: str
    renames: Mapping[str, str] = field(default_factory=dict)
    geometry: Mapping[str, Mapping[str, Any]] = field(default_factory=lambda: {"": {}})
    """The geometry options of the frames, by the start of their files' names."""

    def results(self, data: Path, model: str | Path) -> list[Scored]:
        """Returns the model's result and the truth for each frame. `data` holds all the sets."""
        detector = Detector(model=str(model))
        builders = {start: PingBuilder(GeometryOptions(**g)) for start, g in self.geometry.items()}
        results: list[Scored] = []
        frames = read_labelled(data / self.folder, renames=self.renames)
        for frame in tqdm(frames, self.folder, disable=None, leave=False):
            build = next(b for start, b in builders.items() if frame.path.name.startswith(start))
            results.append((detector(frame.ping(build)), frame.annotations))
        return results

    def outcomes(self, data: Path, model: str | Path) -> list[Outcome]:
        """Returns each frame's outcome, scored by the model's own classes."""
        return by_class(self.results(data, model), Model.load(model).classes)

    def scenes(self, data: Path) -> list[str] | None:
        """Returns the scene of each frame, or None if the set does not list its scenes."""
        listing = (data / self.folder).parent / "scenes.csv"
        if not listing.exists():
            return None
        return read_scenes(listing, [frame.path for frame in read_labelled(data / self.folder)])


TANK, TANK_AS_LABELLED = RealSet("aris_tank/val", CYLINDERS), RealSet("aris_tank/val")
MODELS = RealSet("oculus_models/val")
SEABED = RealSet("oculus_seabed", {"*": "object"}, {"": {"fov": 60}})
FAR = RealSet("oculus_far")
GEMINI = RealSet("gemini/labelled", {}, {"": {"layout": "polar", "near": "bottom", "fov": 120}})
EFFIGY = RealSet(
    "sidescan_effigy",
    {"*": "person"},
    {"left": {"layout": "plain", "near": "right"}, "right": {"layout": "plain", "near": "left"}},
)


def renamed(outcome: Outcome, renames: Mapping[str, str]) -> Outcome:
    """Returns the outcome with its detections' classes renamed, which may merge classes.

    Of the boxes of one class that then overlap, only the best is kept.
    """
    found = (replace(each, label=class_name(each.label, renames)) for each in outcome.detections)
    ranked = sorted(found, key=lambda each: -each.score)
    groups = grouped(ranked, lambda a, b: a.label == b.label and box_iou(a.box, b.box) >= 0.5)
    return Outcome([best for best, *_ in groups], outcome.truth)


def precisions(outcomes: Sequence[Outcome], classes: Sequence[str], iou: float) -> list[float]:
    """Returns each class's average precision at an IoU of 0.25 or 0.5."""
    return [class_scores(outcomes, name, THRESHOLD)[f"ap{iou * 100:.0f}"] for name in classes]


def mean_cell(
    outcomes: Sequence[Outcome],
    classes: Sequence[str],
    scenes: Sequence[str] | None = None,
    iou: float = 0.25,
) -> str:
    """Returns as text the mean AP, its interval if scenes are known, and each class's AP."""
    each = precisions(outcomes, classes, iou)
    text = f"{np.mean(each):.3f}"
    if spread := scenes and interval([matches(outcomes, n, iou) for n in classes], scenes):
        text += f" ({spread[0]:.2f} to {spread[1]:.2f})"
    parts = (f"{name} {value:.2f}" for name, value in zip(classes, each, strict=True))
    return f"{text}: {', '.join(parts)}" if len(classes) > 1 else text


def _between_20_and_25_m(frame: SimulatedPing) -> list[Annotation]:
    """Returns a frame's truth, with the targets outside 20 to 25 m marked as difficult."""

    def counts(each: Annotation) -> bool:
        distance, _ = frame.ping.geometry.locate(0, (each.box[1] + each.box[3]) / 2)
        return 20 <= (distance or 0) <= 25 and not each.difficult

    return [replace(each, difficult=not counts(each)) for each in frame.annotations]


def simulated(models: Sequence[str], count: int, kind: str) -> list[list[Scored]]:
    """Returns each model's results on the same `count` unseen simulated scenes.

    `kind` chooses the scenes: `any`, `far` or `small`.
    """
    detectors = [Detector(model=model) for model in models]
    results: list[list[Scored]] = [[] for _ in models]
    simulator = Simulator({"any": SimConfig(), "far": _FAR, "small": _SMALL}[kind])
    frames = simulated_pings(simulator, (Stream.DATA_SET, 0), count, cores() // 2)
    for frame in tqdm(frames, "simulated", count, disable=None, leave=False):
        truth = _between_20_and_25_m(frame) if kind == "far" else frame.annotations
        for detector, found in zip(detectors, results, strict=True):
            found.append((detector(frame.ping), truth))
    return results
