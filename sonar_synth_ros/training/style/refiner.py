"""Trains a refiner: the masked CycleGAN, or SimGAN and the plainer CycleGANs."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from ...errors import SonarError
from ...style import StyleModel
from ...style.adversarial import discriminator_loss, refiner_losses
from ...style.model import CARD
from ...style.refiner import PatchGan, build_refiner
from ...style.stylist import with_grain
from ...style.weights import as_styles, save_network
from .. import distributed
from ..loop import CHECKPOINT, Machine, Task, check_folder, train
from ..optimiser import Optimiser
from .pictures import StyleData, random_crops, unpacked
from .recipes import RefinerRecipe


def loss_weights(recipe: RefinerRecipe) -> dict[str, float]:
    """Returns the weight of each loss that the recipe's method uses, by the loss's name."""
    weights = {"adversarial": 1.0}
    if recipe.method != "simgan":
        weights |= {"cycle": recipe.cycle_weight, "identity": recipe.identity_weight}
    if recipe.method != "cyclegan":
        weights["regularisation"] = recipe.regularisation_weight
    return weights


class RefinerTask(Task):
    """Trains refiners against their discriminators, with one pair for each direction.

    Direction 0 is from simulated to real. Direction 1, which SimGAN lacks, is the reverse.
    """

    def __init__(self, recipe: RefinerRecipe, machine: Machine) -> None:
        self._recipe, self._weights = recipe, loss_weights(recipe)
        self.data = StyleData(recipe, machine)
        torch.manual_seed(recipe.seed)
        directions = range(2 if "cycle" in self._weights else 1)
        self.refiners = nn.ModuleList(build_refiner(recipe.preset) for _ in directions)
        self._discriminators = nn.ModuleList(PatchGan(recipe.preset) for _ in directions)
        super().__init__(nn.ModuleList([self.refiners, self._discriminators]), machine.device)
        self.optimisers = [
            Optimiser(networks.parameters(), "adam", recipe.learning_rate, momentum=0.5)
            for networks in (self.refiners, self._discriminators)
        ]

    def _batch(self, step: int, count: int) -> tuple[Tensor, Tensor]:
        """Returns `count` simulated crops and as many real ones, fixed by the seed and the step."""
        rng = np.random.default_rng([self._recipe.seed, step])
        simulated, real = (
            random_crops(pictures, count, self._recipe.crop, rng)
            for pictures in (self.data.content, self.data.real[0])
        )
        simulated[:, 0] = with_grain(simulated[:, 0], rng)
        return torch.from_numpy(simulated), torch.from_numpy(real)

    def batches(self, first_step: int) -> Iterator[list[Tensor]]:
        steps = itertools.count(first_step)
        return (distributed.shard(self._batch(step, self._recipe.batch)) for step in steps)

    def train_step(self, *batch: Tensor) -> dict[str, Tensor]:
        masked = self._recipe.method == "masked"
        domains = [(images, masks if masked else None) for images, masks in map(unpacked, batch)]
        losses: dict[str, Tensor] = {}
        discriminator_losses = []
        with self.autocast():
            for index, discriminator in enumerate(self._discriminators):
                (source, source_masks), (target, target_masks) = domains[index], domains[1 - index]
                backward = self.refiners[1 - index] if len(self.refiners) == 2 else None
                refined, terms = refiner_losses(
                    self.refiners[index], backward, discriminator, source, source_masks, target
                )
                for name, weight in self._weights.items():
                    losses[name] = weight * terms[name] + losses.get(name, 0)
                discriminator_losses.append(
                    discriminator_loss(discriminator, refined, source_masks, target, target_masks)
                )
        self.optimisers[0].minimise(torch.stack(list(losses.values())).sum())
        losses["discriminator"] = torch.stack(discriminator_losses).sum()
        self.optimisers[1].minimise(losses["discriminator"])
        return losses

    def samples(self) -> dict[str, Tensor]:
        (simulated, masks), (real, _) = (unpacked(c.to(self.device)) for c in self._batch(0, 8))
        refined = self.refiners[0](simulated)
        return {"CFAR mask": masks, "simulated": simulated, "refined": refined, "real": real}


def train_refiner(recipe: RefinerRecipe, folder: Path, machine: Machine) -> StyleModel:
    """Trains a refiner into `folder`, and returns its model.

    An unfinished run in `folder` is resumed. The card is written last. Raises `SonarError` unless
    the recipe has exactly one style.
    """
    check_folder(folder, recipe, CARD)
    if len(recipe.styles) > 1:
        names = ", ".join(recipe.styles)
        raise SonarError(f"a refiner has one style, not {names}: name them alike")
    task = RefinerTask(recipe, machine)
    train(task, recipe, folder, machine.save_seconds)
    recipes = [recipe.as_json()]
    styles, shapes = tuple(recipe.styles), task.data.shapes
    model = StyleModel(folder, "refiner", recipe.preset, styles, shapes, recipes, recipe.strength)
    if distributed.is_main_process():
        save_network(as_styles(task.refiners[0]), model)
        model.write_card()
        (folder / CHECKPOINT).unlink()
    return model
