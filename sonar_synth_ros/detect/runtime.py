"""Runs a model's network: ONNX Runtime on the CPU, torch in half precision on CUDA."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..networks.devices import onnx_session
from ..sonar import Canvas
from .model import GRAPH, Model

Runtime = Callable[[np.ndarray], Sequence[np.ndarray]]
"""From one 8-bit canvas to its outlines, scores and classes."""
Draw = Callable[[Canvas, np.ndarray], Any]
"""From a scaled ping to the canvas that a runtime takes."""


def onnx_runtime(model: Model, threads: int = 0) -> Runtime:
    return graph_runtime(model.folder / GRAPH, threads)


def graph_runtime(graph: Path, threads: int = 0) -> Runtime:
    session = onnx_session(graph, threads=threads)

    def run(canvas: np.ndarray) -> Sequence[np.ndarray]:
        outputs = session.run(None, {"canvas": canvas[None, None].astype(np.float32)})
        return [output[0] for output in outputs]

    return run


def runtime_for(model: Model, device: str, threads: int = 0) -> tuple[Draw, Runtime]:
    if device != "cuda":
        return Canvas.draw, onnx_runtime(model, threads)
    from . import cuda

    return cuda.draw, cuda.runtime(model)
