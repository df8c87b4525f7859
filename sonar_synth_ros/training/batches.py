"""Batches for the detector. Each is fixed by the seed and its step, so training resumes exactly."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.random import Generator
from torch.utils.data import DataLoader, Dataset

from ..detect.losses import PADDING
from ..sim.batch import work_alone
from . import team
from .augment import Cropper, Sample
from .close_ups import CloseUp, close_ups
from .recipe import DetectorRecipe
from .sources import Source

Batch = tuple[torch.Tensor, ...]
_BLOCK_STEPS, _CLOSE_UP_BLOCK_STEPS = 24, 72


def _stacked(samples: Sequence[Sample]) -> Batch:
    """Learnt objects come first in each row, then ignored ones, then padding."""
    # Few different shapes, since each needs a CUDA graph of its own.
    slots = max(len(sample.labels) for sample in samples) // 4 * 4 + 4
    outlines = np.tile(np.array([0, 0, 32, 32, 0, 0, 0, 0], np.float32), (len(samples), slots, 1))
    labels = np.full((len(samples), slots), PADDING)
    salience = np.zeros(labels.shape, np.float32)
    for row, sample in enumerate(samples):
        for slot, index in enumerate(np.argsort(np.less(sample.labels, 0), kind="stable")):
            outlines[row, slot], labels[row, slot] = sample.outlines[index], sample.labels[index]
            salience[row, slot] = sample.salience[index]
    images = np.stack([sample.image for sample in samples])[:, None]
    return tuple(map(torch.from_numpy, (images, outlines, labels, salience)))


class DetectorBatches(Dataset[list[Batch]]):
    """Made in blocks of steps, since each scene gives several crops that are spread over them.

    Each place in a batch has its own seed, so any number of processes make the same pictures.
    """

    def __init__(self, recipe: DetectorRecipe, sources: Sequence[tuple[Source, float]]) -> None:
        """Each source comes with its odds."""
        self._recipe, self._sources = recipe, [source for source, _ in sources]
        self._odds = np.array([odds for _, odds in sources]) / sum(odds for _, odds in sources)
        sizes = recipe.batch, recipe.finishing_batch
        self._places = [team.places(size) for size in sizes[: 1 + (recipe.finishing_share > 0)]]
        self._augmentation = recipe.augmentation
        if recipe.augmentation.invert is None and recipe.simulation.sensor == "depth_camera":
            self._augmentation = recipe.augmentation.changed(invert=0.5)

    def croppers(self, rng: Generator, *, whole: bool) -> Iterator[Cropper]:
        while True:
            yield from self._sources[rng.choice(len(self._odds), p=self._odds)](rng, whole)

    def _column(
        self, rng: Generator, count: int, whole: bool
    ) -> tuple[list[Sample], list[CloseUp]]:
        """For one place in `count` batches."""
        recipe, settings = self._recipe, self._augmentation
        shape, crops = (recipe.canvas, 1) if whole else (recipe.crop, recipe.crops)
        samples, extra = list[Sample](), list[CloseUp]()
        for cropper in itertools.islice(self.croppers(rng, whole=whole), math.ceil(count / crops)):
            samples += (cropper.crop(rng, shape, settings) for _ in range(crops))
            if recipe.close_ups:
                extra += close_ups(rng, cropper, crops * recipe.close_ups, settings)
        rng.shuffle(samples)
        rng.shuffle(extra)
        return samples[:count], extra[: count * recipe.close_ups]

    def __getitem__(self, steps: range) -> list[Batch]:
        finishing, count = steps.start >= self._recipe.steps, len(steps)
        seeds = ([self._recipe.seed, steps.start, place] for place in self._places[finishing])
        columns = [self._column(np.random.default_rng(seed), count, finishing) for seed in seeds]
        batches = [_stacked([samples[step] for samples, _ in columns]) for step in range(count)]
        for step in range(count if self._recipe.close_ups else 0):
            chosen = (each for _, extra in columns for each in extra[step::count])
            pictures, labels = zip(*chosen, strict=True)
            batches[step] += torch.from_numpy(np.stack(pictures)[:, None]), torch.tensor(labels)
        return batches

    def from_step(self, step: int, workers: int) -> Iterator[Batch]:
        recipe = self._recipe
        per_scene = recipe.looks * recipe.crops
        least = _CLOSE_UP_BLOCK_STEPS if recipe.close_ups else _BLOCK_STEPS
        length = per_scene * math.ceil(least / per_scene)
        phases = range(recipe.steps), range(recipe.steps, recipe.all_steps)
        blocks = [each[at : at + length] for each in phases for at in range(0, len(each), length)]
        blocks = [block for block in blocks if block.stop > step]
        if not workers:
            work_alone()
        loader = DataLoader(
            self, None, sampler=blocks, num_workers=workers, worker_init_fn=work_alone
        )
        skipped = step - blocks[0].start if blocks else 0
        return itertools.islice(itertools.chain.from_iterable(loader), skipped, None)
