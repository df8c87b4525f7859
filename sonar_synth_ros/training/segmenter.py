"""Trains pix2pix to segment simulated pings, as they are or after a style."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from ..networks.cards import WEIGHTS
from ..networks.weights import save_weights
from ..sim import SimulatedPing, Simulator
from ..sonar import to_polar
from ..style.adversarial import segmenter_losses, verdict_loss
from ..style.model import style_shape
from ..style.refiner import PatchGan
from ..style.segmenter import UNet
from . import team
from .loop import CHECKPOINT, Machine, Task, check_folder, train
from .optimiser import Optimiser
from .pictures import Picture, random_crops, unpacked
from .pings import training_pings
from .style_recipes import SegmenterRecipe


def _with_outlines(frame: SimulatedPing) -> Picture:
    """People label an object by drawing round it, so its echoes are joined, widened and filled."""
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
        self.segmenter, self._judge = UNet(recipe.preset), PatchGan(recipe.preset, channels=2)
        super().__init__(nn.ModuleList([self.segmenter, self._judge]), machine.device)
        self.optimisers = [
            Optimiser(network.parameters(), "adam", recipe.learning_rate, momentum=0.5)
            for network in (self.segmenter, self._judge)
        ]

    def _batch(self, step: int, count: int) -> Tensor:
        rng = np.random.default_rng([self._recipe.seed, step])
        return torch.from_numpy(random_crops(self._pictures, count, self._recipe.crop, rng))

    def batches(self, first_step: int) -> Iterator[list[Tensor]]:
        steps = itertools.count(first_step)
        return (team.share([self._batch(step, self._recipe.batch)]) for step in steps)

    def learn(self, *batch: Tensor) -> dict[str, Tensor]:
        images, truth = unpacked(batch[0])
        with self.fast_maths():
            guess = self.segmenter(images).sigmoid()
            losses = segmenter_losses(self._judge, images, guess, truth)
            verdict = verdict_loss(self._judge(images, truth), real=True)
            verdict = verdict + verdict_loss(self._judge(images, guess.detach()), real=False)
        losses["l1"] = self._recipe.l1_weight * losses["l1"]
        self.optimisers[0].descend(losses["l1"] + losses["adversarial"])
        self.optimisers[1].descend(verdict)
        return losses | {"discriminator": verdict}

    def samples(self) -> dict[str, Tensor]:
        images, truth = unpacked(self._batch(0, 8).to(self.device))
        guess = self.segmenter.eval()(images).sigmoid()
        self.segmenter.train()
        return {"ping": images, "segmented": guess, "truth": truth}


def train_segmenter(recipe: SegmenterRecipe, folder: Path, machine: Machine) -> None:
    """Resumes if `folder` holds an unfinished run. The weights are written last."""
    check_folder(folder, recipe, WEIGHTS)
    task = _SegmenterTask(recipe, machine)
    train(task, recipe, folder, machine.save_seconds)
    if team.leads():
        save_weights(task.segmenter, folder)
        (folder / CHECKPOINT).unlink()
