"""Pictures of how training is going."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np
from matplotlib.figure import Figure
from torch import Tensor

from .checkpoint import History


def draw_curves(history: History, path: Path) -> None:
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
    strips = []
    for title, pictures in rows.items():
        strip = np.hstack(list((pictures[:, 0].clamp(0, 1) * 255).byte().cpu().numpy()))
        heading = np.zeros((20, strip.shape[1]), np.uint8)
        strips += [cv2.putText(heading, title, (4, 15), cv2.FONT_HERSHEY_SIMPLEX, 0.5, 255), strip]
    if strips:
        path.write_bytes(cv2.imencode(".png", np.vstack(strips))[1].tobytes())
