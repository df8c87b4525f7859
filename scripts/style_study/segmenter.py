"""Trains pix2pix to segment simulated pings, as they are or after a style."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from unet import UNet

from sonar_synth_ros.networks.cards import WEIGHTS
from sonar_synth_ros.networks.weights import Network, save_weights
from sonar_synth_ros.settings.parsing import Count, Limits, NonNegative, Positive
from sonar_synth_ros.sim import SimulatedPing, Simulator
from sonar_synth_ros.sonar import to_polar
from sonar_synth_ros.style.adversarial import adversarial_loss
from sonar_synth_ros.style.model import style_shape
from sonar_synth_ros.style.refiner import PatchGan
from sonar_synth_ros.training import distributed as distributed
from sonar_synth_ros.training.loop import CHECKPOINT, Machine, Task, check_folder, train
from sonar_synth_ros.training.optimiser import Optimiser
from sonar_synth_ros.training.pings import training_pings
from sonar_synth_ros.training.recipe import Side
from sonar_synth_ros.training.style.pictures import Picture, random_crops, unpacked
from sonar_synth_ros.training.style.recipes import PictureRecipe


@dataclass(frozen=True)
class SegmenterRecipe(PictureRecipe):
    """All the settings that decide a segmenter's weights."""

    steps: Count = 2000
    batch: Annotated[int, Limits(1, 1024)] = 16
    crop: tuple[Side, Side] = (256, 192)
    learning_rate: Positive = 1e-3
    style: str | None = None
    l1_weight: NonNegative = 200.0


def segmenter_losses(
    discriminator: Network, images: Tensor, predicted: Tensor, truth: Tensor
) -> dict[str, Tensor]:
    """Returns pix2pix's adversarial and L1 losses, unweighted."""
    return {
        "adversarial": adversarial_loss(discriminator(images, predicted), real=True),
        "l1": functional.l1_loss(predicted, truth),
    }


def _with_outlines(frame: SimulatedPing) -> Picture:
    """Returns a polar ping with a mask like a person's, who labels an object by drawing round it.

    The object's echoes are therefore joined, widened and filled.
    """
    mask = to_polar(frame.foreground.view(np.uint8), frame.ping.geometry)
    mask = cv2.erode(cv2.dilate(mask, np.ones((9, 9), np.uint8)), np.ones((5, 5), np.uint8))
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(mask, contours, -1, 255, cv2.FILLED)
    return np.stack([frame.ping.scaled_polar(), mask])


class _SegmenterTask(Task):
    def __init__(self, recipe: SegmenterRecipe, machine: Machine) -> None:
        self._recipe = recipe
        simulator = Simulator(recipe.simulation.sized_like(style_shape(recipe.style)))
        frames = training_pings(simulator, recipe.seed, recipe.pings, machine, recipe.style)
        self._pictures = list(map(_with_outlines, frames))
        torch.manual_seed(recipe.seed)
        self.segmenter, self._discriminator = (
            UNet(recipe.preset),
            PatchGan(recipe.preset, channels=2),
        )
        super().__init__(nn.ModuleList([self.segmenter, self._discriminator]), machine.device)
        self.optimisers = [
            Optimiser(network.parameters(), "adam", recipe.learning_rate, momentum=0.5)
            for network in (self.segmenter, self._discriminator)
        ]

    def _batch(self, step: int, count: int) -> Tensor:
        rng = np.random.default_rng([self._recipe.seed, step])
        return torch.from_numpy(random_crops(self._pictures, count, self._recipe.crop, rng))

    def batches(self, first_step: int) -> Iterator[list[Tensor]]:
        steps = itertools.count(first_step)
        return (distributed.shard([self._batch(step, self._recipe.batch)]) for step in steps)

    def train_step(self, *batch: Tensor) -> dict[str, Tensor]:
        images, truth = unpacked(batch[0])
        with self.autocast():
            predicted = self.segmenter(images).sigmoid()
            losses = segmenter_losses(self._discriminator, images, predicted, truth)
            discriminator_loss = adversarial_loss(self._discriminator(images, truth), real=True)
            discriminator_loss = discriminator_loss + adversarial_loss(
                self._discriminator(images, predicted.detach()), real=False
            )
        losses["l1"] = self._recipe.l1_weight * losses["l1"]
        self.optimisers[0].minimise(losses["l1"] + losses["adversarial"])
        self.optimisers[1].minimise(discriminator_loss)
        return losses | {"discriminator": discriminator_loss}

    def samples(self) -> dict[str, Tensor]:
        images, truth = unpacked(self._batch(0, 8).to(self.device))
        predicted = self.segmenter.eval()(images).sigmoid()
        self.segmenter.train()
        return {"ping": images, "segmented": predicted, "truth": truth}


def train_segmenter(recipe: SegmenterRecipe, folder: Path, machine: Machine) -> None:
    """Trains a segmenter into `folder`, resuming an unfinished run.

    The weights are written last.
    """
    check_folder(folder, recipe, WEIGHTS)
    task = _SegmenterTask(recipe, machine)
    train(task, recipe, folder, machine.save_seconds)
    if distributed.is_main_process():
        save_weights(task.segmenter, folder)
        (folder / CHECKPOINT).unlink()
