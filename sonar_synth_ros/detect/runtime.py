"""Runs a model's network: ONNX Runtime on the CPU, torch on CUDA."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ..networks.devices import onnx_session
from .model import GRAPH, Model

Runtime = Callable[[np.ndarray], Sequence[np.ndarray]]
"""From one 8-bit canvas to its outlines, scores and classes."""


def onnx_runtime(model: Model) -> Runtime:
    session = onnx_session(model.folder / GRAPH)

    def run(canvas: np.ndarray) -> Sequence[np.ndarray]:
        outputs = session.run(None, {"canvas": canvas[None, None].astype(np.float32)})
        return [output[0] for output in outputs]

    return run


def cuda_runtime(model: Model) -> Runtime:
    import torch

    from ..networks.cuda_graphs import Graphed
    from .weights import load_network

    network = load_network(model).cuda()
    forward = Graphed(lambda canvas: network(canvas[None, None].float()))

    @torch.no_grad()
    def run(canvas: np.ndarray) -> Sequence[np.ndarray]:
        return [output[0].cpu().numpy() for output in forward(torch.from_numpy(canvas))]

    return run


def runtime_for(model: Model, device: str) -> Runtime:
    return cuda_runtime(model) if device == "cuda" else onnx_runtime(model)
