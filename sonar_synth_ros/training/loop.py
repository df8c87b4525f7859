"""The training loop that every model uses: progress, curves, and exact resume."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from matplotlib.figure import Figure
from tqdm import tqdm

from ..errors import SonarError
from .checkpoint import History, load_checkpoint, save_checkpoint

CHECKPOINT, CURVES = "checkpoint.safetensors", "curves.png"


class Task(Protocol):
    @property
    def network(self) -> torch.nn.Module: ...

    @property
    def optimisers(self) -> Sequence[torch.optim.Optimizer]: ...

    def batches(self, first_step: int) -> Iterator[Any]:
        """The same batch for the same step, wherever training starts."""

    def learn(self, batch: Any, step: int) -> dict[str, float]:
        """Take one step, and return its losses."""


def _draw_curves(history: History, path: Path) -> None:
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for name, values in sorted(history.items()):
        window = max(1, len(values) // 100)
        smooth = np.convolve(values, np.ones(window) / window, "valid")
        axes.semilogy(np.arange(window, len(values) + 1), smooth, label=name)
    axes.set(xlabel="step", ylabel="loss")
    axes.legend()
    figure.savefig(path)


def train(task: Task, steps: int, seed: int, folder: Path, save_seconds: float = 60) -> None:
    """Runs to `steps`, from the checkpoint in `folder` if there is one."""
    checkpoint = folder / CHECKPOINT
    history: History = {}
    if checkpoint.exists():
        history = load_checkpoint(checkpoint, task.network, task.optimisers)
    first = max(map(len, history.values()), default=0)
    if first:
        print(f"resuming at step {first}", flush=True)
    saved = time.monotonic()
    progress = tqdm(range(first, steps), initial=first, total=steps, unit="step", mininterval=1)
    for step, batch in zip(progress, task.batches(first), strict=False):
        torch.manual_seed(seed * 2**32 + step)
        losses = task.learn(batch, step)
        if not math.isfinite(sum(losses.values())):
            raise SonarError(f"the loss is not finite at step {step}: lower learning_rate")
        for name, value in losses.items():
            history.setdefault(name, []).append(value)
        recent = sum(np.mean(values[-100:]) for values in history.values())
        progress.set_postfix_str(f"loss {recent:.3f}", refresh=False)
        if time.monotonic() - saved > save_seconds or step == steps - 1:
            save_checkpoint(checkpoint, task.network, task.optimisers, history)
            _draw_curves(history, folder / CURVES)
            saved = time.monotonic()
