"""Lists the models behind each table of the study, and trains those that are missing."""

from __future__ import annotations

import multiprocessing
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from segmenter import SegmenterRecipe, train_segmenter

from sonar_synth_ros.detect.model import CARD as DETECTOR_CARD
from sonar_synth_ros.networks.cards import WEIGHTS
from sonar_synth_ros.settings.base import Settings
from sonar_synth_ros.sim import SimConfig
from sonar_synth_ros.sim.batch import use_one_thread
from sonar_synth_ros.style.model import CARD as STYLE_CARD
from sonar_synth_ros.training.detector.recipe import DetectorRecipe, Labelled
from sonar_synth_ros.training.detector.trainer import train_detector
from sonar_synth_ros.training.loop import Machine
from sonar_synth_ros.training.recipe import Recipe
from sonar_synth_ros.training.style.recipes import RefinerRecipe, StyleBankRecipe
from sonar_synth_ros.training.style.refiner import train_refiner
from sonar_synth_ros.training.style.stylebank import train_stylebank

REFINERS = {
    "SimGAN": "simgan",
    "CycleGAN": "cyclegan",
    "CycleGAN with self-regularisation": "cyclegan_reg",
    "Masked CycleGAN": "masked",
}


@dataclass(frozen=True)
class Study(Settings):
    """The study's settings: its data, its simulations and a recipe for each kind of model."""

    frames: str
    """The folder that holds `train` and `val`, with boxes and masks."""
    scenes: str
    other_sonar: str
    target: str
    sonar: SimConfig
    depth_camera: SimConfig
    segmentation_scenes: dict[str, Any]
    """The changes to `sonar` for the scenes that the segmenters learn from."""
    stylebank: StyleBankRecipe
    refiner: RefinerRecipe
    detector: DetectorRecipe
    segmenter: SegmenterRecipe
    seeds: int = 3
    test_pings: int = 200


@dataclass(frozen=True)
class Job:
    """One model to train into `folder`, once the job `after` is done.

    `last_file` is written last.
    """

    folder: Path
    trainer: Callable[[Any, Path, Machine], object]
    recipe: Recipe
    last_file: str
    after: Job | None = None

    @property
    def done(self) -> bool:
        """Whether the model has finished training."""
        return (self.folder / self.last_file).exists()


@dataclass(frozen=True)
class Style:
    """A style of the model that a job trains. As text, it is the value for `--style`."""

    job: Job
    name: str = "real"

    def __str__(self) -> str:
        return f"{self.job.folder}:{self.name}"


class Plan:
    """The jobs of a study, which read the real sets in `data` and keep their models in `out`."""

    def __init__(self, study: Study, data: Path, out: Path) -> None:
        self.study, self.data, self.out = study, data, out
        real = {"real": [str(data / study.frames / "train")]}

        def bank(name: str, simulation: SimConfig, **changes: Any) -> Job:
            recipe = study.stylebank.changed(**{"styles": real} | changes, simulation=simulation)
            return Job(out / name, train_stylebank, recipe, STYLE_CARD)

        self.no_atki = Style(bank("stylebank-depth-no-atki", study.depth_camera, atki_weight=0))
        self.atki = Style(bank("stylebank-depth", study.depth_camera))
        self.bank = Style(bank("stylebank-sonar", study.sonar))
        other = {"real": [str(data / study.other_sonar)]}
        self.other_sonar = Style(bank("stylebank-other-sonar", study.sonar, styles=other))
        self.refiners = {}
        for title, method in REFINERS.items():
            recipe = study.refiner.changed(styles=real, simulation=study.sonar, method=method)
            self.refiners[title] = Style(Job(out / method, train_refiner, recipe, STYLE_CARD))

    def detectors(self) -> dict[str, Job]:
        """Returns the job of each detector, by the title of its row."""
        study = self.study

        def job(name: str, scenes: SimConfig, style: Style | None = None, **changes: Any) -> Job:
            recipe = study.detector.changed(
                simulation=scenes, style=style and str(style), **changes
            )
            after = style.job if style else None
            return Job(self.out / f"detector-{name}", train_detector, recipe, DETECTOR_CARD, after)

        depth, sonar = study.depth_camera, study.sonar
        upright = study.detector.augmentation.changed(invert=0)
        real = Labelled(folders=(str(self.data / study.frames / "train"),), classes=(study.target,))
        return {
            "Depth base images": job("depth", depth),
            "Depth, StyleBank without ATKI": job("no-atki", depth, self.no_atki),
            "Depth, StyleBank with ATKI": job("atki", depth, self.atki),
            "The same without inverted copies": job(
                "atki-upright", depth, self.atki, augmentation=upright
            ),
            "Acoustic simulation": job("sonar", sonar),
            "Acoustic, StyleBank": job("sonar-stylebank", sonar, self.bank),
            "Acoustic, masked CycleGAN": job(
                "sonar-masked", sonar, self.refiners["Masked CycleGAN"]
            ),
            "Acoustic, StyleBank of another sonar": job("sonar-other", sonar, self.other_sonar),
            "Real labels": job("real", sonar, labelled=real),
        }

    def segmenters(self) -> dict[str, list[Job]]:
        """Returns the jobs of each refiner's segmenters, one for each seed, by the row's title."""
        scenes = self.study.sonar.changed(**self.study.segmentation_scenes)

        def job(style: Style | None, seed: int) -> Job:
            recipe = self.study.segmenter.changed(
                simulation=scenes, style=style and str(style), seed=seed
            )
            after = style.job if style else None
            folder = self.out / f"segmenter-{after.folder.name if after else 'none'}-{seed}"
            return Job(folder, train_segmenter, recipe, WEIGHTS, after)

        return {
            title: [job(style, seed) for seed in range(self.study.seeds)]
            for title, style in {"No refiner": None, **self.refiners}.items()
        }

    def styles(self) -> dict[str, tuple[SimConfig, Style | None]]:
        """Returns the simulation and any style for each row of the table of distances."""
        depth, sonar = self.study.depth_camera, self.study.sonar
        return {
            "Depth base images": (depth, None),
            "Depth, StyleBank without ATKI": (depth, self.no_atki),
            "Depth, StyleBank with ATKI": (depth, self.atki),
            "Acoustic simulation": (sonar, None),
            "Acoustic, StyleBank": (sonar, self.bank),
            **{f"Acoustic, {title}": (sonar, style) for title, style in self.refiners.items()},
        }


def _run(job: Job) -> None:
    use_one_thread()
    job.trainer(job.recipe, job.folder, Machine.choose(workers=0))


def train_missing(jobs: Iterable[Job], at_once: int) -> None:
    """Trains the jobs that are not done, `at_once` at a time, each as soon as its style exists.

    A run that was cut off resumes.
    """
    listed = list(jobs)
    needed = [*(job.after for job in listed if job.after and not job.done), *listed]
    waiting = {job.folder: job for job in needed if not job.done}
    running: set[Future[None]] = set()
    with ProcessPoolExecutor(at_once, multiprocessing.get_context("spawn")) as pool:
        while waiting or running:
            for job in [job for job in waiting.values() if not job.after or job.after.done]:
                running.add(pool.submit(_run, waiting.pop(job.folder)))
            finished, running = wait(running, return_when=FIRST_COMPLETED)
            for future in finished:
                future.result()
