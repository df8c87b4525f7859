"""Scores the shipped models as they are, without adaptation."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import measures
import numpy as np
from measures import THRESHOLD, Scored, any_class, by_class, mean_cell

from sonar_synth_ros.datasets.labelled import read_labelled
from sonar_synth_ros.detect import Detector
from sonar_synth_ros.evaluation.scoring import Outcome, class_scores, correct_label_counts
from sonar_synth_ros.sonar import OBJECT, FanGeometry, Ping, PingBuilder, PolarGeometry, to_polar
from sonar_synth_ros.sonar.pictures import read_picture

MODELS = "fast", "accurate"
_NOT_IN_HARBOURS = {"person", "plane", "chain"}


def _with_recall(outcomes: Sequence[Outcome], name: str, scenes: list[str] | None = None) -> str:
    scores = class_scores(outcomes, name, THRESHOLD)
    return (
        f"{mean_cell(outcomes, [name], scenes)}; recall {scores['recall']:.2f}, "
        f"{scores['false_per_frame']:.2f} false"
    )


def _tank_without_range(data: Path, model: str) -> list[Scored]:
    """Returns the results on the tank's fans as polar pings, with only the aperture given."""
    detector, build, results = Detector(model=model), PingBuilder(), list[Scored]()
    for frame in read_labelled(data / measures.TANK.folder):
        ping = frame.ping(build)
        fan, image = ping.geometry, to_polar(ping.image, ping.geometry)
        assert isinstance(fan, FanGeometry)
        shape, fov = (image.shape[0], image.shape[1]), 2 * fan.half_angle
        true = PolarGeometry.even(shape, fov=fov, window=(fan.inner, fan.outer))
        truth = []
        for each in frame.annotations:
            x0, y0, x1, y1 = each.box
            x, y = (x0 + x1) / 2, (y0 + y1) / 2
            xs, ys = true.from_plane(
                *fan.to_plane(np.array([x0, x1, x, x]), np.array([y, y, y0, y1]))
            )
            truth.append(replace(each, box=(xs.min(), ys.min(), xs.max(), ys.max())))
        results.append((detector(Ping(image, PolarGeometry.even(shape, fov=fov))), truth))
    return results


def _impossible_names(data: Path, model: str) -> str:
    """Returns how many harbour frames get a detection of a class that none of them shows."""
    pictures = sorted((data / "oculus_harbour").glob("*/*.jpg"))
    detector = Detector(model=model)
    found = (detector(PingBuilder()(read_picture(path))).detections for path in pictures)
    wrong = sum(any(each.label in _NOT_IN_HARBOURS for each in frame) for frame in found)
    return f"{wrong} of {len(pictures)}"


def _on_real_frames(data: Path, model: str) -> dict[str, str]:
    sets = measures.MODELS, measures.TANK, measures.FAR, measures.GEMINI, measures.SEABED
    results = {each.folder: each.results(data, model) for each in sets}
    craft, tank, *_ = results.values()
    scenes, debris = measures.TANK.scenes(data), by_class(tank, measures.DEBRIS)
    contacts = {name: any_class(frames) for name, frames in results.items()}
    four = [class_scores(each, OBJECT, THRESHOLD) for each in list(contacts.values())[:4]]
    recall, false = (np.mean([each[key] for each in four]) for key in ("recall", "false_per_frame"))
    right, named = correct_label_counts(
        [Outcome(result.detections, a) for result, a in craft + tank]
    )
    effigy = measures.EFFIGY.results(data, model)
    return {
        **{
            f"Any class: `{name}`": _with_recall(each, OBJECT, scenes if "tank" in name else None)
            for name, each in contacts.items()
        },
        "The first four's mean": f"recall {recall:.2f}, {false:.2f} false",
        "Named detections that are right, in the first two": f"{right} of {named}",
        "`oculus_harbour` frames with a person, plane or chain": _impossible_names(data, model),
        "`aris_tank/val`": mean_cell(debris, measures.DEBRIS, scenes),
        "Its tyres": _with_recall(debris, "tyre", scenes),
        "Its tyres, at IoU 0.5": mean_cell(debris, ["tyre"], scenes, 0.5),
        "Its tyres, polar with no range": _with_recall(
            by_class(_tank_without_range(data, model), ["tyre"]), "tyre"
        ),
        "`oculus_models/val`": mean_cell(by_class(craft, measures.CRAFT), measures.CRAFT),
        "`sidescan_effigy`, person": _with_recall(by_class(effigy, ["person"]), "person"),
    }


def _on_simulated_frames(
    usual: list[Scored], far: list[Scored], small: list[Scored]
) -> dict[str, str]:
    as_contacts = class_scores(any_class(far), OBJECT, THRESHOLD)["recall"]
    return {
        "Simulated tyre, any sonar": _with_recall(by_class(usual, ["tyre"]), "tyre"),
        "Simulated person, any sonar": _with_recall(by_class(usual, ["person"]), "person"),
        "Simulated person, at 20 to 25 m": _with_recall(by_class(far, ["person"]), "person"),
        "Of those, at least a contact": f"{as_contacts:.2f}",
        "Simulated objects of 2.5% to 4% of the range": _with_recall(any_class(small), OBJECT),
    }


def rows(data: Path, scenes: int) -> Iterator[list[str]]:
    """Yields the heading and rows of the shipped models' table, using `scenes` simulated scenes."""
    yield ["Frames", *(f"`{model}`" for model in MODELS)]
    counts = {"any": scenes, "far": scenes // 2, "small": scenes}
    by_kind = (measures.simulated(MODELS, count, kind) for kind, count in counts.items())
    columns = [
        _on_real_frames(data, model) | _on_simulated_frames(*simulated)
        for model, *simulated in zip(MODELS, *by_kind, strict=True)
    ]
    yield from ([title, *(column[title] for column in columns)] for title in columns[0])
