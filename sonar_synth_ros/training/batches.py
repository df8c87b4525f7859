"""Batches for the detector. Each is fixed by the seed and its step, so training resumes exactly."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch.utils.data import DataLoader, Dataset

from ..detect.losses import PADDING
from ..errors import SonarError
from ..io.labelled import LabelledFrame, class_name, read_labelled
from ..options import GeometryOptions
from ..sim import SimulatedPing, Simulator
from ..sim.batch import Stream, work_alone
from ..sonar import Canvas, PingBuilder, PolarGeometry, canvas_for
from ..style.model import style_shape
from .augment import Cropper, Sample
from .loop import Machine
from .pings import training_pings
from .recipe import DetectorRecipe

Batch = tuple[torch.Tensor, ...]
_BLOCK_STEPS = 24
_STYLED_PINGS = 2000
_KEPT_FRAMES = 2000


def _stacked(samples: list[Sample]) -> Batch:
    """Learnt objects come first in each row, then ignored ones, then padding."""
    # Few different shapes, since each needs a CUDA graph of its own.
    slots = max(len(sample.labels) for sample in samples) // 4 * 4 + 4
    outlines = np.tile(np.array([0, 0, 32, 32, 0, 0, 0, 0], np.float32), (len(samples), slots, 1))
    labels = np.full((len(samples), slots), PADDING)
    for row, sample in enumerate(samples):
        for slot, index in enumerate(np.argsort(sample.labels)[::-1]):
            outlines[row, slot], labels[row, slot] = sample.outlines[index], sample.labels[index]
    images = np.stack([sample.image for sample in samples])[:, None]
    return tuple(map(torch.from_numpy, (images, outlines, labels)))


class DetectorBatches(Dataset[list[Batch]]):
    """Made in blocks of steps, since each scene gives several crops that are spread over them."""

    def __init__(self, recipe: DetectorRecipe, machine: Machine) -> None:
        self._recipe, self._workers = recipe, machine.workers
        self._augmentation = recipe.augmentation
        if recipe.augmentation.invert is None and recipe.simulation.sensor == "depth_camera":
            self._augmentation = recipe.augmentation.changed(invert=0.5)
        labelled = recipe.labelled
        self._labelled_share = labelled.share if labelled else 0.0
        self.simulator = None
        if self._labelled_share < 1:
            self.simulator = Simulator(recipe.simulation.sized_like(style_shape(recipe.style)))
        self.classes = list(self.simulator.classes) if self.simulator else []
        self._frames: list[LabelledFrame] = []
        if labelled:
            self._geometry = GeometryOptions(**labelled.geometry)  # type: ignore[arg-type]
            for folder in map(Path, labelled.folders):
                self._frames += read_labelled(
                    folder, label_format=labelled.format, renames=labelled.map
                )
            present = {each.label for frame in self._frames for each in frame.annotations}
            wanted = set(map(class_name, labelled.classes)) or present
            if not wanted or wanted - present:
                missing = ", ".join(sorted(wanted - present)) or "objects"
                raise SonarError(f"the labels have no {missing}; they have {sorted(present)}")
            self.classes += sorted(wanted - set(self.classes))
        self._kept: dict[int, Cropper] = {}
        self._fixed: list[Cropper] = []
        if self.simulator and (recipe.pings or recipe.style):
            count = recipe.pings or _STYLED_PINGS
            for take in training_pings(self.simulator, recipe.seed, count, machine, recipe.style):
                canvas = Canvas(take.ping.geometry, recipe.canvas)
                self._fixed.append(self._cropper(canvas, take))

    def _cropper(self, canvas: Canvas, take: SimulatedPing) -> Cropper:
        visibility = self._recipe.min_visibility
        return Cropper(canvas, take.ping, take.annotations, self.classes, visibility)

    def _simulated(self, rng: Generator, simulator: Simulator) -> Iterator[Cropper]:
        if self._fixed:
            return iter([self._fixed[rng.integers(len(self._fixed))]])
        seed = [Stream.TRAINING, int(rng.integers(2**62))]
        takes = list(itertools.islice(simulator.takes(seed), self._recipe.looks))
        sensor, geometry = takes[0].sensor, takes[0].ping.geometry
        if rng.random() < self._recipe.augmentation.wrong_geometry and not takes[0].depth:
            fov = min(sensor.fov * rng.uniform(0.65, 1.5), 2.6)
            near = rng.uniform(0, 0.25)
            geometry = PolarGeometry.even(sensor.geometry.shape, fov=fov, window=(near, 1))
        canvas = Canvas(geometry, self._recipe.canvas)
        return (self._cropper(canvas, take) for take in takes)

    def _labelled(self, rng: Generator) -> Iterator[Cropper]:
        looks = 1 if self._fixed else self._recipe.looks
        for index in rng.integers(len(self._frames), size=looks).tolist():
            if (cropper := self._kept.get(index)) is None:
                frame = self._frames[index]
                ping = frame.ping(PingBuilder(self._geometry))
                canvas = canvas_for(ping.geometry, self._recipe.canvas)
                cropper = Cropper(canvas, ping, frame.annotations, self.classes)
                if index < _KEPT_FRAMES:
                    self._kept[index] = cropper
            yield cropper

    def __getitem__(self, block: int) -> list[Batch]:
        recipe = self._recipe
        rng = np.random.default_rng([recipe.seed, block])
        batch, shape, crops = recipe.batch, recipe.crop, recipe.crops
        if block * _BLOCK_STEPS >= recipe.steps:
            batch, shape, crops = recipe.finishing_batch, recipe.canvas, 1
        samples: list[Sample] = []
        while len(samples) < _BLOCK_STEPS * batch:
            if self.simulator and rng.random() >= self._labelled_share:
                croppers = self._simulated(rng, self.simulator)
            else:
                croppers = self._labelled(rng)
            for cropper in croppers:
                samples += (cropper.crop(rng, shape, self._augmentation) for _ in range(crops))
        order = rng.permutation(_BLOCK_STEPS * batch).reshape(_BLOCK_STEPS, -1)
        return [_stacked([samples[index] for index in row]) for row in order]

    def from_step(self, step: int) -> Iterator[Batch]:
        blocks = range(step // _BLOCK_STEPS, -(-self._recipe.all_steps // _BLOCK_STEPS))
        loader = DataLoader(
            self, None, sampler=blocks, num_workers=self._workers, worker_init_fn=work_alone
        )
        return itertools.islice(itertools.chain.from_iterable(loader), step % _BLOCK_STEPS, None)
