"""`sonar-synth simulate`."""

from __future__ import annotations

import math
from argparse import Namespace
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ..io.coco import ANNOTATIONS_FILE, Record, annotation_record, write_coco
from ..io.files import new_folder
from ..io.pictures import write_png
from ..sim import SimConfig, SimulatedPing, Simulator
from ..sim.batch import scene_pool
from ..sonar import Annotation, draw_fan


def _as_fan(frame: SimulatedPing) -> tuple[np.ndarray, list[Annotation]]:
    sensor = frame.sensor
    radius = round(sensor.bins * min(sensor.window[1] / sensor.length, 4))

    def drawn(image: np.ndarray) -> np.ndarray:
        return draw_fan(image, sensor.geometry, radius)[0]

    annotations = []
    for each in frame.annotations:
        mask = drawn(each.full_mask(frame.ping.image.shape) * np.uint8(255)) > 127
        if mask.any():
            annotations.append(
                replace(Annotation.from_mask(each.label, mask), difficult=each.difficult)
            )
    # Black is kept for the surround, so that the outline shows.
    return drawn(np.maximum(frame.ping.image, 1)), annotations


def _save(
    folder: Path, layout: str, index: int, frame: SimulatedPing
) -> tuple[Record, list[Record]]:
    image, annotations = (
        _as_fan(frame) if layout == "fan" else (frame.ping.image, frame.annotations)
    )
    name = f"images/{index:06d}.png"
    write_png(folder / name, image)
    sonar = {
        "layout": layout,
        "near": "bottom" if layout == "fan" else "top",
        "fov": round(math.degrees(frame.sensor.fov), 6),
        "range_min": frame.sensor.window[0],
        "range_max": frame.sensor.window[1],
    }
    record = {"file_name": name, "height": image.shape[0], "width": image.shape[1], "sonar": sonar}
    return record, [annotation_record(each, image.shape) for each in annotations]


def run(args: Namespace) -> None:
    config = (SimConfig.read(args.config) if args.config else SimConfig()).changed(
        targets=args.target, fov=args.fov, range=args.range, beams=args.beams, bins=args.bins
    )
    simulator = Simulator(config)
    (new_folder(args.out) / "images").mkdir()
    with scene_pool(simulator, args.seed, partial(_save, args.out, args.layout)) as render:
        frames = list(tqdm(render(range(args.count)), total=args.count, unit="ping", disable=None))
    info = {"description": "sonar-synth simulate", "seed": args.seed, "config": config.model_dump()}
    write_coco(args.out / ANNOTATIONS_FILE, simulator.classes, frames, info)
    objects = sum(len(records) for _, records in frames)
    print(f"wrote {args.count} pings with {objects} targets to {args.out}")
