"""Scores the study's models on real frames, as rows of a table."""

from collections.abc import Iterator, Sequence

import numpy as np
from distance import PatchFeatures, kernel_distance
from fidelity import Fidelity
from plan import Plan
from segmentation import pixel_counts, pooled_iou
from unet import UNet

from sonar_synth_ros.datasets.labelled import read_labelled
from sonar_synth_ros.detect import Detector
from sonar_synth_ros.evaluation.metrics import bootstrap_counts
from sonar_synth_ros.evaluation.report import plot_curves
from sonar_synth_ros.evaluation.scenes import read_scenes
from sonar_synth_ros.evaluation.scoring import LOWEST_SCORE, Outcome, class_scores, matches
from sonar_synth_ros.networks.devices import choose_device
from sonar_synth_ros.networks.weights import load_weights
from sonar_synth_ros.sim import Simulator
from sonar_synth_ros.sim.batch import Stream, simulated_pings
from sonar_synth_ros.sonar import Ping, PingBuilder
from sonar_synth_ros.sonar.pictures import read_picture
from sonar_synth_ros.style import Stylist

Rows = Iterator[Sequence[str]]


class Split:
    """The labelled frames of one split of the real set, with their pings and scenes."""

    def __init__(self, plan: Plan, name: str) -> None:
        self.folder = plan.data / plan.study.frames / name
        self.frames = read_labelled(self.folder)
        build = PingBuilder()
        self.pings = [frame.ping(build) for frame in self.frames]
        self.scenes = read_scenes(plan.data / plan.study.scenes, [f.path for f in self.frames])


def _cell(value: float, interval: Sequence[float]) -> str:
    return f"{value:.3f} ({interval[0]:.2f} to {interval[1]:.2f})"


def detection(plan: Plan, split: Split) -> Rows:
    """Yields the heading and rows of the detectors' AP, and plots their precision and recall."""
    yield "Trained on", "AP at IoU 0.25", "AP at IoU 0.5"
    target, curves = plan.study.target, {}
    for title, job in plan.detectors().items():
        detector = Detector(model=str(job.folder), classes=target, min_score=LOWEST_SCORE)
        outcomes = [
            Outcome(detector(ping).detections, frame.annotations)
            for ping, frame in zip(split.pings, split.frames, strict=True)
        ]
        scores = class_scores(outcomes, target, 0, split.scenes)
        curves[title] = matches(outcomes, target, 0.25)
        yield title, *(_cell(scores[key], scores[f"{key}_interval"]) for key in ("ap25", "ap50"))
    plot_curves(
        {f"{target}, IoU 0.25": curves}, plan.out / f"precision_recall_{split.folder.name}.png"
    )


def segmentation(plan: Plan, split: Split) -> Rows:
    """Yields the heading and rows of the segmenters' IoU, for each refiner."""
    yield "Refiner", "Mean IoU", "Each seed"
    truth = [read_picture(split.folder / "masks" / f"{f.path.stem}.png") > 0 for f in split.frames]
    for title, jobs in plan.segmenters().items():
        seeds = []
        for job in jobs:
            network = load_weights(UNet(plan.study.segmenter.preset), job.folder)
            network.to(choose_device("auto"))
            seeds.append(pixel_counts(network, zip(split.pings, truth, strict=True)))
        draws = [np.mean([pooled_iou(c, w) for c in seeds]) for w in bootstrap_counts(split.scenes)]
        each = list(map(pooled_iou, seeds))
        mean = _cell(float(np.mean(each)), np.quantile(draws, (0.025, 0.975)).tolist())
        yield title, mean, ", ".join(f"{value:.3f}" for value in each)


def distance(plan: Plan, split: Split) -> Rows:
    """Yields the heading and rows of each style's distance from real frames, and its fidelity."""
    yield "Frames", "KID", "Targets", "Moved over 2 px", "Erased", "Invented"
    features = PatchFeatures()
    real = features(map(Ping.scaled_polar, split.pings))

    unseen = {
        config.sensor: list(
            simulated_pings(Simulator(config), (Stream.DATA_SET, 0), plan.study.test_pings, 1)
        )
        for config in (plan.study.depth_camera, plan.study.sonar)
    }

    def cell(pings: Sequence[Ping]) -> str:
        return _cell(*kernel_distance(features(map(Ping.scaled_polar, pings)), real, split.scenes))

    for title, (config, style) in plan.styles().items():
        frames = unseen[config.sensor]
        if style is None:
            yield title, cell([frame.ping for frame in frames]), *[""] * 4
            continue
        stylist, kept = Stylist(str(style)), Fidelity()
        styled = [stylist(frame.ping) for frame in frames]
        for frame, ping in zip(frames, styled, strict=True):
            kept.add(frame.ping.scaled, ping.scaled, frame.annotations)
        moved = sum(shift > 2 for shift in kept.shifts)
        yield title, cell(styled), *map(str, (len(kept.shifts), moved, kept.erased, kept.invented))
    yield "Real `train` frames", cell(Split(plan, "train").pings), *[""] * 4
