"""Makes the detector's batches.

The seed and the step fix each batch, so training resumes exactly.
"""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.random import Generator
from torch.utils.data import DataLoader, Dataset

from ...detect.rcnn.losses import PADDING
from ...sim.batch import use_one_thread
from .. import distributed
from .augment import LabelledCanvas, Sample
from .close_ups import CloseUp, close_ups
from .recipe import DetectorRecipe
from .sources import Source

Batch = tuple[torch.Tensor, ...]
_Column = tuple[list[Sample], list[CloseUp]]
# The fewest steps in a block, without close-ups and with them.
_BLOCK_STEPS, _CLOSE_UP_BLOCK_STEPS = 24, 72
_PADDING_OUTLINE = 0, 0, 32, 32, 0, 0, 0, 0


def _slots_for(objects: int) -> int:
    """Returns the number of slots for a row of this many objects, padding included.

    It rounds up to one of few sizes, since each shape of batch needs a CUDA graph of its own.
    """
    return objects // 4 * 4 + 4


def _stacked(samples: Sequence[Sample]) -> list[np.ndarray]:
    """Returns the samples' images, outlines, labels and salience, as one array each.

    In each row the objects that are learnt come first, then the ignored ones, and then padding.
    """
    slots = _slots_for(max(len(sample.labels) for sample in samples))
    outlines = np.tile(np.array(_PADDING_OUTLINE, np.float32), (len(samples), slots, 1))
    labels = np.full((len(samples), slots), PADDING)
    salience = np.zeros(labels.shape, np.float32)
    for row, sample in enumerate(samples):
        for slot, index in enumerate(np.argsort(np.less(sample.labels, 0), kind="stable")):
            outlines[row, slot], labels[row, slot] = sample.outlines[index], sample.labels[index]
            salience[row, slot] = sample.salience[index]
    return [np.stack([sample.image for sample in samples])[:, None], outlines, labels, salience]


def _batches_in(block: Batch) -> Iterator[Batch]:
    """Yields each step's batch, without the padding that only other steps need."""
    for images, outlines, labels, salience, *rest in zip(*block, strict=True):
        slots = _slots_for(int((labels != PADDING).sum(1).max()))
        yield images, outlines[:, :slots], labels[:, :slots], salience[:, :slots], *rest


class DetectorBatches(Dataset[Batch]):
    """The detector's training batches, sampled from sources that each come with a weight.

    Batches are made in blocks of steps, since each scene gives several crops that are spread over a
    block. Each index in a batch has its own seed, so any number of processes make the same
    pictures.
    """

    def __init__(self, recipe: DetectorRecipe, sources: Sequence[tuple[Source, float]]) -> None:
        self._recipe, self._sources = recipe, [source for source, _ in sources]
        weights = [weight for _, weight in sources]
        self._probabilities = np.array(weights) / sum(weights)
        self._indices = [distributed.batch_indices(recipe.batch)]
        if recipe.finishing_share > 0:
            self._indices.append(distributed.batch_indices(recipe.finishing_batch))
        self._augmentation = recipe.augmentation
        if recipe.augmentation.invert is None and recipe.simulation.sensor == "depth_camera":
            self._augmentation = recipe.augmentation.changed(invert=0.5)

    def croppers(self, rng: Generator, *, whole: bool) -> Iterator[LabelledCanvas]:
        """Yields labelled canvases without end, choosing among the sources by their weights.

        `whole` tells the sources that the canvases will be used whole, and not for crops.
        """
        while True:
            index = rng.choice(len(self._sources), p=self._probabilities)
            yield from self._sources[index](rng, whole)

    def _column(self, rng: Generator, count: int, whole: bool) -> _Column:
        """Returns the crops and close-ups for one index in each of `count` batches."""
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

    def __getitem__(self, steps: range) -> Batch:
        """Returns the batches of these steps in one tensor of each kind, with the step first.

        Each tensor that a worker hands over holds a file open, so there must be few.
        """
        finishing, count = steps.start >= self._recipe.steps, len(steps)
        seeds = ([self._recipe.seed, steps.start, index] for index in self._indices[finishing])
        columns = [self._column(np.random.default_rng(seed), count, finishing) for seed in seeds]
        arrays = _stacked([samples[step] for step in range(count) for samples, _ in columns])
        if self._recipe.close_ups:
            chosen = [extra[step::count] for step in range(count) for _, extra in columns]
            for part in (0, 1):  # These are the pictures, and then their labels.
                arrays.append(np.array([[each[part] for each in row] for row in chosen]))
        return tuple(torch.from_numpy(each).unflatten(0, (count, -1)) for each in arrays)

    def from_step(self, step: int, workers: int) -> Iterator[Batch]:
        """Returns an iterator over this process's share of each batch, from `step` on.

        A batch holds crops, outlines, labels and salience, and then any close-ups and their labels.
        Each has one row for each crop. `workers` processes make the batches.
        """
        recipe = self._recipe
        per_scene = recipe.looks * recipe.crops
        least = _CLOSE_UP_BLOCK_STEPS if recipe.close_ups else _BLOCK_STEPS
        length = per_scene * math.ceil(least / per_scene)
        phases = range(recipe.steps), range(recipe.steps, recipe.all_steps)
        blocks = [each[at : at + length] for each in phases for at in range(0, len(each), length)]
        blocks = [block for block in blocks if block.stop > step]
        if not workers:
            use_one_thread()
        loader = DataLoader(
            self, None, sampler=blocks, num_workers=workers, worker_init_fn=use_one_thread
        )
        skipped = step - blocks[0].start if blocks else 0
        batches = itertools.chain.from_iterable(map(_batches_in, loader))
        return itertools.islice(batches, skipped, None)
