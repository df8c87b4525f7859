"""Draws the loss curves and sample sheets that show how training is going."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from torch import Tensor

from ..outputs.sheets import stacked, titled
from ..sonar.pictures import write_png
from .checkpoint import History


def draw_curves(history: History, path: Path) -> None:
    """Writes a plot of each loss against the step, smoothed by a moving average."""
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for name, values in sorted(history.items()):
        steps = np.flatnonzero(np.isfinite(values))
        window = max(1, len(steps) // 100)
        smooth = np.convolve(np.take(values, steps), np.ones(window) / window, "valid")
        axes.semilogy(steps[window - 1 :] + 1, smooth, label=name)
    axes.set(xlabel="step", ylabel="loss")
    axes.legend()
    figure.savefig(path)


def draw_samples(rows: dict[str, Tensor], path: Path) -> None:
    """Writes a sheet with a titled row for each batch of pictures, or nothing if there is none.

    A batch has the shape (count, 1, height, width), and values from 0 to 1.
    """
    strips = [
        titled(title, np.hstack(list((pictures[:, 0].clamp(0, 1) * 255).byte().cpu().numpy())))
        for title, pictures in rows.items()
    ]
    if strips:
        write_png(path, stacked(strips), overwrite=True)
