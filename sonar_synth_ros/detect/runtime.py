"""Runs a model's network: ONNX Runtime on the CPU, torch in half precision on CUDA."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..networks.devices import onnx_session
from ..sonar import Canvas
from .model import GRAPH, Model

Runtime = Callable[[np.ndarray], Sequence[np.ndarray]]
"""Takes an 8-bit canvas. Returns outlines (rows, 8), scores (rows) and class indices (rows)."""
Draw = Callable[[Canvas, np.ndarray], Any]
"""Takes a canvas and a scaled ping, and returns the image that a `Runtime` takes."""


def onnx_runtime(model: Model, threads: int = 0) -> Runtime:
    """Returns a runtime of the model's own graph, as `graph_runtime` does."""
    return graph_runtime(model.folder / GRAPH, threads)


def graph_runtime(graph: Path, threads: int = 0) -> Runtime:
    """Returns a runtime of a detector's ONNX file on the CPU. With 0 `threads` it uses a few."""
    session = onnx_session(graph, threads=threads)

    def run(canvas: np.ndarray) -> Sequence[np.ndarray]:
        outputs = session.run(None, {"canvas": canvas[None, None].astype(np.float32)})
        return [output[0] for output in outputs]

    return run


def runtime_for(model: Model, device: str, threads: int = 0) -> tuple[Draw, Runtime]:
    """Returns the functions that draw a canvas and run the model on `device`, cpu or cuda."""
    if device != "cuda":
        return Canvas.draw, onnx_runtime(model, threads)
    from . import cuda

    return cuda.draw, cuda.runtime(model)
