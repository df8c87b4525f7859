"""Trains a StyleBankNet, or adds styles to one."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...errors import SonarError
from ...style import StyleModel, perceptual
from ...style.model import CARD
from ...style.stylebank import StyleBankNet
from ...style.stylist import with_grain
from ...style.weights import load_network, save_network
from .. import distributed
from ..loop import CHECKPOINT, Machine, Task, check_folder, train
from ..optimiser import Optimiser
from .pictures import StyleData, centred_crops, random_crops, unpacked
from .recipes import StyleBankRecipe

# This weight gives Adam, which both branches share, gradients of like size from each.
_RECONSTRUCTION_WEIGHT = 100


def branch(step: int, style_steps: int, styles: int) -> int | None:
    """Returns the index of the style that a step trains, or None for the auto-encoder.

    This is the paper's T+1 schedule: the styles take turns, and the auto-encoder has one step after
    every `style_steps` of theirs.
    """
    cycle, place = divmod(step, style_steps + 1)
    return None if place == style_steps else (cycle * style_steps + place) % styles


class StyleBankTask(Task):
    """Trains a StyleBankNet.

    Given an `old` model, it trains only the styles that are added to it.
    """

    network: StyleBankNet

    def __init__(self, recipe: StyleBankRecipe, machine: Machine, old: StyleModel | None) -> None:
        self._recipe, self._kept = recipe, len(old.styles) if old else 0
        self.data = StyleData(recipe, machine)
        rng = np.random.default_rng(recipe.seed)
        self._content, *self._styles = (
            centred_crops(pictures, recipe.centred_crops, recipe.crop, rng)
            for pictures in (self.data.content, *self.data.real)
        )
        self._vgg = perceptual.Vgg16().to(machine.device)
        self._vgg.to(memory_format=torch.channels_last)
        torch.manual_seed(recipe.seed)
        network = StyleBankNet(old.preset if old else recipe.preset, self._kept + len(self._styles))
        if old:
            network.load_state_dict(load_network(old).state_dict(), strict=False)
            network.requires_grad_(False)
            for added in list(network.styles)[self._kept :]:
                # An old style's filters are a good start, since the decoder knows their output.
                added.requires_grad_(True).load_state_dict(network.styles[0].state_dict())
        super().__init__(network, machine.device)
        settings = recipe.learning_rate, recipe.weight_decay
        self.optimisers = [Optimiser(network.parameters(), "adam", *settings)]

    def _batch(self, step: int, style: int | None, count: int) -> tuple[Tensor, Tensor, int | None]:
        """Returns `count` crops of the content and of a style's real frames, and then `style`."""
        rng = np.random.default_rng([self._recipe.seed, step])
        content, real = (
            random_crops(pictures, count, self._recipe.crop, rng)
            for pictures in (self._content, self._styles[style or 0])
        )
        return torch.from_numpy(with_grain(content, rng)), torch.from_numpy(real), style

    def batches(self, first_step: int) -> Iterator[list[Any]]:
        recipe, styles = self._recipe, len(self._styles)
        for step in itertools.count(first_step):
            style = step % styles if self._kept else branch(step, recipe.style_steps, styles)
            yield distributed.shard(self._batch(step, style, recipe.batch))

    def train_step(self, *batch: Any) -> dict[str, Tensor]:
        (content, _), (real, _), style = unpacked(batch[0]), unpacked(batch[1]), batch[2]
        with self.autocast():
            output = self.network(content, None if style is None else self._kept + style).float()
            if style is None:
                error = perceptual.squared_error(output, content)
                losses = {"reconstruction": _RECONSTRUCTION_WEIGHT * error}
            else:
                losses = stylising_losses(self._vgg, self._recipe, output, content, real)
        self.optimisers[0].minimise(torch.stack(list(losses.values())).sum())
        return losses

    def samples(self) -> dict[str, Tensor]:
        rows = {}
        for style, name in enumerate(self._recipe.styles):
            crops = self._batch(0, style, 8)[:2]
            rows["content"], real = (unpacked(each.to(self.device))[0] for each in crops)
            rows[f"styled as {name}"] = self.network(rows["content"], self._kept + style)
            rows[f"real {name}"] = real
        return rows


def stylising_losses(
    vgg: perceptual.Vgg16, recipe: StyleBankRecipe, output: Tensor, content: Tensor, real: Tensor
) -> dict[str, Tensor]:
    """Returns the weighted terms of the paper's equation 2, by name.

    `output` is the styled `content`, and `real` holds crops of the style. Each has the shape
    (count, 1, height, width). The style and ATKI losses see only the middle of a crop, or the
    network would satisfy them by painting the border.
    """
    layer, features = perceptual.CONTENT_TAP, vgg(output)
    content_loss = perceptual.squared_error(features[layer], vgg(content, layer + 1)[layer])
    ours, theirs = (list(map(perceptual.middle, maps)) for maps in (features, vgg(real)))
    losses = {
        "content": recipe.content_weight * content_loss,
        "style": recipe.style_weight * perceptual.style_loss(ours, theirs),
        "smoothness": recipe.smoothness_weight * perceptual.smoothness_loss(output),
    }
    if recipe.atki_weight:
        output, real = perceptual.middle(output), perceptual.middle(real)
        k = max(1, round(recipe.atki_share * output[0].numel()))
        losses["atki"] = recipe.atki_weight * perceptual.atki_loss(output, real, k)
    return losses


def train_stylebank(recipe: StyleBankRecipe, folder: Path, machine: Machine) -> StyleModel:
    """Trains a StyleBankNet into `folder`, and returns its model.

    An unfinished run in `folder` is resumed. The card is written last. Raises `SonarError` if
    `start_from` is not a StyleBank, or has a style of the same name already.
    """
    check_folder(folder, recipe, CARD)
    old = StyleModel.load(recipe.start_from) if recipe.start_from else None
    if old and old.kind != "stylebank":
        raise SonarError(f"{recipe.start_from} is a {old.kind}: styles are added to a StyleBank")
    if old and (taken := set(old.styles) & recipe.styles.keys()):
        raise SonarError(f"{recipe.start_from} has a style {taken.pop()}: choose another name")
    task = StyleBankTask(recipe, machine, old)
    train(task, recipe, folder, machine.save_seconds)
    base = old or StyleModel(folder, "stylebank", recipe.preset, (), ())
    styles = *base.styles, *recipe.styles
    shapes = *base.shapes, *task.data.shapes
    recipes = [*base.recipes, recipe.as_json()]
    model = StyleModel(folder, base.kind, base.preset, styles, shapes, recipes)
    if distributed.is_main_process():
        save_network(task.network, model)
        model.write_card()
        (folder / CHECKPOINT).unlink()
    return model
