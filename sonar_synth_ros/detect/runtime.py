"""Runs a model's network: ONNX Runtime on the CPU, torch on CUDA."""

from __future__ import annotations

import ctypes
import importlib.util
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import onnxruntime

from ..errors import SonarError
from ..parallel import cores
from .model import GRAPH, Model

Runtime = Callable[[np.ndarray], Sequence[np.ndarray]]
"""From one 8-bit canvas to its outlines, scores and classes."""


def onnx_session(graph: Path, *, spin: bool = False) -> onnxruntime.InferenceSession:
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = min(cores(), 4)
    # Threads that spin between pings would hold cores that the vehicle needs.
    settings.add_session_config_entry("session.force_spinning_stop", str(int(not spin)))
    settings.log_severity_level = 3
    try:
        return onnxruntime.InferenceSession(graph, settings, ["CPUExecutionProvider"])
    except Exception as error:  # Its errors share no narrower base.
        raise SonarError(f"{graph} cannot be loaded: {error}") from None


def onnx_runtime(model: Model) -> Runtime:
    session = onnx_session(model.folder / GRAPH)

    def run(canvas: np.ndarray) -> Sequence[np.ndarray]:
        outputs = session.run(None, {"canvas": canvas[None, None].astype(np.float32)})
        return [output[0] for output in outputs]

    return run


def torch_runtime(model: Model, device: str) -> Runtime:
    import torch

    from .weights import load_network

    network = load_network(model).to(device)

    @torch.inference_mode()
    def run(canvas: np.ndarray) -> Sequence[np.ndarray]:
        outputs = network(torch.from_numpy(canvas).to(device)[None, None].float())
        return [output[0].cpu().numpy() for output in outputs]

    return run


def cuda_present() -> bool:
    """Asks the driver first, so that a machine without a GPU never imports torch."""
    try:
        if ctypes.CDLL("libcuda.so.1").cuInit(0) != 0:
            return False
    except OSError:
        return False
    if not all(map(importlib.util.find_spec, ("torch", "torchvision", "safetensors"))):
        return False
    import torch

    return torch.cuda.is_available()


def choose_device(device: str) -> str:
    if device != "cpu" and cuda_present():
        return "cuda"
    if device == "cuda":
        raise SonarError("device cuda needs an NVIDIA GPU and a CUDA build of torch; or use cpu")
    return "cpu"
