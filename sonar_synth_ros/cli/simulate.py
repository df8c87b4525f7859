"""Implements `sonar-synth simulate`."""

import math
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from ..datasets.coco import ANNOTATIONS_FILE, Record, annotation_record, write_coco
from ..errors import SonarError
from ..settings.options import SimulatorNodeOptions
from ..sim import SimConfig, SimulatedPing, Simulator
from ..sim.batch import Stream, simulated_pings
from ..sim.simulator import warn_of_unseen
from ..sonar import Annotation, PolarGeometry, draw_fan
from ..sonar.pictures import write_png
from ..style import Stylist
from ..style.model import style_shape
from ..system.parallel import cores
from ..system.writing import new_folder
from .flags import BAG_OPTIONS, given

_Saved = tuple[Record, list[Record]]
"""The COCO records of one picture, and of its annotations."""
# A fan's radius is at most this many pixels for each range bin, however far off its first bin is.
_MAX_RADIUS_PER_BIN = 4


def _as_fan(frame: SimulatedPing) -> tuple[np.ndarray, list[Annotation]]:
    """Returns a simulated ping drawn as a fan, and its annotations in the fan's pixels."""
    sensor, geometry = frame.sensor, frame.ping.geometry
    assert isinstance(geometry, PolarGeometry)
    radius = round(sensor.bins * min(sensor.window[1] / sensor.length, _MAX_RADIUS_PER_BIN))

    def drawn(image: np.ndarray) -> np.ndarray:
        return draw_fan(image, geometry, radius)[0]

    annotations = []
    for each in frame.annotations:
        mask = drawn(each.full_mask(frame.ping.image.shape) * np.uint8(255)) > 127
        if mask.any():
            annotation = Annotation.from_mask(each.label, mask)
            annotations.append(replace(annotation, difficult=each.difficult))
    # Black is kept for the surround, so that the outline shows.
    return drawn(np.maximum(frame.ping.image, 1)), annotations


def _geometry_record(frame: SimulatedPing, layout: str) -> Record:
    """Returns the geometry options with which a saved picture is read back."""
    if frame.depth:
        return {"layout": "plain", "near": "bottom"}
    window = {"range_min": frame.sensor.window[0], "range_max": frame.sensor.window[1]}
    if frame.sensor.side_scan:
        return {"layout": "plain", "near": "top", **window}
    fov = round(math.degrees(frame.sensor.fov), 6)
    return {"layout": layout, "near": "bottom" if layout == "fan" else "top", "fov": fov, **window}


def _save(folder: Path, layout: str, index: int, frame: SimulatedPing) -> _Saved:
    """Writes one ping's picture and any depth frame, and returns their COCO records."""
    image, annotations = frame.ping.image, frame.annotations
    if layout == "fan":
        image, annotations = _as_fan(frame)
    name = f"images/{index:06d}.png"
    write_png(folder / name, image)
    record: Record = {"file_name": name, "height": image.shape[0], "width": image.shape[1]}
    if frame.depth:
        depth = f"depth/{index:06d}.tiff"
        (folder / depth).write_bytes(cv2.imencode(".tiff", frame.depth.depth)[1].tobytes())
        record["depth"] = {"file_name": depth, **asdict(frame.depth.lens)}
    record["sonar"] = _geometry_record(frame, layout)
    return record, [annotation_record(each, image.shape) for each in annotations]


def _config(args: Namespace) -> SimConfig:
    config = SimConfig.read(args.config) if args.config else SimConfig()
    flags = {name: getattr(args, name) for name in ("sensor", "fov", "range", "beams", "bins")}
    config = config.changed(targets=args.target, **flags)
    if (config.sensor == "depth_camera" or config.side_scan_share) and args.layout == "fan":
        raise SonarError("a depth frame or side-scan tile is no fan: leave out --layout")
    return config.sized_like(style_shape(args.style))


def run(args: Namespace) -> None:
    """Writes simulated pings as a COCO data set, or with `--bag` as a survey in a ROS 2 bag."""
    if args.bag:
        from . import simulate_bag

        return simulate_bag.run(args)
    if stray := given(args, SimulatorNodeOptions).keys() & set(BAG_OPTIONS):
        raise SonarError(f"--{min(stray).replace('_', '-')} goes with --bag, not with --out")
    config = _config(args)
    simulator, save = Simulator(config), partial(_save, args.out, args.layout)
    stylist = Stylist(args.style) if args.style else None
    (new_folder(args.out) / "images").mkdir()
    if config.sensor == "depth_camera":
        (args.out / "depth").mkdir()
    scenes = partial(simulated_pings, simulator, (Stream.DATA_SET, args.seed), args.count, cores())
    saved: Iterator[_Saved]
    if stylist:
        saved = (save(n, replace(each, ping=stylist(each.ping))) for n, each in enumerate(scenes()))
    else:
        saved = scenes(save)
    frames = list(tqdm(saved, total=args.count, unit="ping", disable=None))
    info = {"description": "sonar-synth simulate", "seed": args.seed, "style": args.style}
    info["config"] = config.as_json()
    write_coco(args.out / ANNOTATIONS_FILE, simulator.classes, frames, info)
    clear = {each["label"] for _, records in frames for each in records if not each["iscrowd"]}
    warn_of_unseen(simulator.classes, clear)
    objects = sum(len(records) for _, records in frames)
    print(f"wrote {args.count} pings with {objects} targets to {args.out}")
