"""The shipped models, as they are."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import measures
from measures import THRESHOLD, mean_cell

from sonar_synth_ros.evaluation.scoring import class_scores, stray_boxes

MODELS = "fast", "accurate"


def _on_real_frames(data: Path, model: str) -> dict[str, str]:
    sets = measures.TANK, measures.MODELS, measures.SEABED, measures.EFFIGY
    tank, craft, seabed, effigy = (each.outcomes(data, model) for each in sets)
    scenes, forward = measures.TANK.scenes(data), (tank, craft, seabed)
    tyre = class_scores(tank, "tyre", THRESHOLD)
    people = (class_scores(each, "person", THRESHOLD)["false_per_frame"] for each in forward)
    anything = [measures.renamed(each, {"*": "object"}) for each in seabed]
    return {
        "`aris_tank/val`": mean_cell(tank, measures.DEBRIS, scenes),
        "Its tyres": mean_cell(tank, ["tyre"], scenes),
        "Its tyres, at IoU 0.5": mean_cell(tank, ["tyre"], scenes, 0.5),
        "Its tyres: recall, and false boxes a frame": (
            f"{tyre['recall']:.3f}, {tyre['false_per_frame']:.3f}"
        ),
        "`oculus_models/val`": mean_cell(craft, measures.CRAFT),
        "`oculus_seabed`, any class": mean_cell(anything, ["object"]),
        "`sidescan_effigy`, person": mean_cell(effigy, ["person"]),
        "False people a frame: tank, models, seabed": ", ".join(f"{n:.3f}" for n in people),
        "Boxes a frame that touch no object: the same": ", ".join(
            f"{stray_boxes(each, THRESHOLD):.2f}" for each in forward
        ),
    }


def rows(data: Path, scenes: int) -> Iterator[list[str]]:
    yield ["Frames", *(f"`{model}`" for model in MODELS)]
    columns = [_on_real_frames(data, model) for model in MODELS]
    yield from ([title, *(column[title] for column in columns)] for title in columns[0])
    near, far = (measures.simulated(MODELS, scenes // (1 + f), far=f) for f in (False, True))
    for name, title, outcomes in (
        ("tyre", "any sonar", near),
        ("person", "any sonar", near),
        ("person", "at 20 to 25 m", far),
    ):
        scores = [class_scores(each, name, THRESHOLD) for each in outcomes]
        cells = (f"{each['ap25']:.3f}; recall {each['recall']:.2f}" for each in scores)
        yield [f"Simulated {name}, {title} ({scores[0]['objects']} objects)", *cells]
