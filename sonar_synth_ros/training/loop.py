"""Runs the training loop that every model uses, with progress, plots and exact resumption."""

from __future__ import annotations

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from tqdm import trange

from ..errors import SonarError
from ..networks.cuda_graphs import Graphed
from ..networks.devices import choose_device
from ..networks.weights import State
from ..system.parallel import cores
from ..system.writing import check_new_folder, write_yaml
from . import distributed
from .checkpoint import History, load_checkpoint, save_checkpoint
from .optimiser import Optimiser, has_bfloat16
from .plots import draw_curves, draw_samples
from .recipe import Recipe

RECIPE, CHECKPOINT = "recipe.yaml", "checkpoint.safetensors"
CURVES, SAMPLES, PREVIEW, ROUNDS = "curves.png", "samples.png", "preview.png", "rounds"


def _own_cores() -> int:
    """Returns this process's share of the machine's cores."""
    return max(1, cores() // distributed.local_world_size())


@dataclass(frozen=True)
class Machine:
    """Says how a recipe is run. On a given device, none of this changes the result."""

    device: str
    workers: int
    """The number of processes that make batches. With 0, the training process makes them."""
    save_seconds: float
    """The time between checkpoints, in seconds."""

    @staticmethod
    def choose(
        device: str = "auto", workers: int | None = None, save_seconds: float = 60
    ) -> Machine:
        """Returns a machine with `auto` resolved to a device, and by default workers to suit it."""
        device = choose_device(device)
        if workers is None:
            workers = _own_cores() - 1 if device == "cuda" else _own_cores() // 2
        return Machine(device, workers, save_seconds)

    @property
    def threads(self) -> int:
        """The number of threads that torch should use."""
        return 1 if self.device == "cuda" else max(1, _own_cores() - self.workers)


class Task(ABC):
    """A network with its data, losses and optimisers, which `train` steps.

    On CUDA, with a single process, `train_step` is captured and replayed as a CUDA graph.
    """

    optimisers: Sequence[Optimiser]
    from_format_1: Callable[[State], State] | None = None
    """A function that converts the weights in a checkpoint of format 1, if the network has changed
    since that format."""

    def __init__(self, network: torch.nn.Module, device: str) -> None:
        self.network, self.device = network, device
        network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._bfloat16 = has_bfloat16(device)

    def autocast(self) -> torch.autocast:
        """Returns a context for mixed precision, which uses bfloat16 where the hardware has it."""
        return torch.autocast(self.device, torch.bfloat16, self._bfloat16, cache_enabled=False)

    @abstractmethod
    def batches(self, first_step: int) -> Iterator[Sequence[Any]]:
        """Yields this process's share of each step's batch, from `first_step` on.

        A step's batch must be the same whichever step training starts at.
        """

    @abstractmethod
    def train_step(self, *batch: Any) -> dict[str, Tensor]:
        """Takes one optimisation step on a batch, and returns its losses by name."""

    def samples(self) -> dict[str, Tensor]:
        """Returns pictures that show how training is going, as rows by their titles.

        Each row has the shape (count, 1, height, width), and values from 0 to 1.
        """
        return {}


def stored_recipe(folder: Path) -> Path | None:
    """Returns the recipe file of the unfinished run in `folder`, if that has a checkpoint."""
    has_trained = (folder / CHECKPOINT).exists() or any(folder.glob(f"{ROUNDS}/*/{CHECKPOINT}"))
    return folder / RECIPE if has_trained and (folder / RECIPE).is_file() else None


def check_folder(folder: Path, recipe: Recipe, card: str) -> None:
    """Raises `SonarError` unless `recipe` can be trained in `folder`.

    The folder must be new, hold only a preview, or hold an unfinished run of the same recipe.
    `card` is the name of the file that marks a run as finished.
    """
    names = {path.name for path in folder.iterdir()} if folder.is_dir() else set()
    is_empty_recipe = names == {RECIPE} and not (folder / RECIPE).stat().st_size
    if is_empty_recipe or (PREVIEW in names and names <= {PREVIEW, RECIPE}):
        return
    if RECIPE not in names or card in names:
        check_new_folder(folder)
    elif type(recipe).read(folder / RECIPE) != recipe:
        raise SonarError(
            f"{folder} holds an unfinished run of another recipe: resume it with "
            f"--recipe {folder / RECIPE}, or choose another folder"
        )


def _record(history: History, step: int, names: Sequence[str], values: list[float]) -> None:
    """Appends a step's losses to the history, with NaN for each loss that a step does not have."""
    if not math.isfinite(sum(values)):
        raise SonarError(f"the loss is not finite at step {step}: lower learning_rate")
    losses = dict(zip(names, values, strict=True))
    for name in history.keys() | losses.keys():
        if name not in history:
            history[name] = [math.nan] * step
        history[name].append(losses.get(name, math.nan))


def write_recipe(recipe: Recipe, folder: Path) -> None:
    """Writes the recipe into `folder`, unless an equal one is there already."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / RECIPE
    if not (path.is_file() and path.stat().st_size and type(recipe).read(path) == recipe):
        write_yaml(path, recipe.as_json())


def train(task: Task, recipe: Recipe, folder: Path, save_seconds: float) -> None:
    """Trains `task` for the recipe's steps, resuming from any checkpoint in `folder`.

    A checkpoint, the loss curves and a sheet of samples are written every `save_seconds` seconds,
    and after the last step. The caller removes the checkpoint once the model's card is written.
    Raises `SonarError` if a loss is not finite.
    """
    checkpoint, steps = folder / CHECKPOINT, recipe.all_steps
    parts = [part for optimiser in task.optimisers for part in optimiser.parts]
    history: History = {}
    if checkpoint.exists():
        history = load_checkpoint(checkpoint, task.network, parts, task.from_format_1)
    first = max(map(len, history.values()), default=0)
    distributed.agree(first, f"the step to resume at: every machine must see the same {folder}")
    is_main = distributed.is_main_process()
    if is_main:
        write_recipe(recipe, folder)
    if first and is_main:
        print(f"resuming at step {first}", flush=True)

    # Normalisation's statistics are averaged, so that each process holds what a checkpoint does.
    statistics = [each for each in task.network.buffers() if each.is_floating_point()]

    def step_once(*batch: Any) -> tuple[list[str], Tensor]:
        losses = task.train_step(*batch)
        values = torch.stack([value.detach() for value in losses.values()])
        distributed.all_reduce_mean([values, *statistics])
        return list(losses), values

    can_use_graph = task.device == "cuda" and distributed.world_size() == 1
    train_step = Graphed(step_once) if can_use_graph else step_once
    last_saved = time.monotonic()
    progress = trange(
        first, steps, initial=first, total=steps, unit="step", mininterval=1, disable=not is_main
    )
    for step, batch in zip(progress, task.batches(first), strict=False):
        torch.manual_seed(recipe.seed * 2**32 + step)
        for optimiser in task.optimisers:
            optimiser.scale_rate(recipe.rate_factor(step))
        names, values = train_step(*batch)
        _record(history, step, names, values.tolist())
        if step % 20 == 0:
            recent = np.nansum([values[-100:] for values in history.values()], axis=0).mean()
            progress.set_postfix_str(f"loss {recent:.3f}", refresh=False)
        if is_main and (time.monotonic() - last_saved > save_seconds or step == steps - 1):
            save_checkpoint(checkpoint, task.network, parts, history)
            draw_curves(history, folder / CURVES)
            with torch.no_grad():
                draw_samples(task.samples(), folder / SAMPLES)
            last_saved = time.monotonic()
