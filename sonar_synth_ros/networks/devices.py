"""Chooses between the CPU and CUDA, and opens ONNX Runtime sessions. It loads without torch."""

import ctypes
import importlib.util
from pathlib import Path

import onnxruntime

from ..errors import SonarError
from ..system.parallel import thread_count


def onnx_session(
    graph: Path, *, spin: bool = False, threads: int = 0
) -> onnxruntime.InferenceSession:
    """Opens an ONNX file on the CPU, or raises `SonarError`.

    With 0 `threads` it uses a few. `spin` lets them busy-wait between runs.
    """
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = thread_count(threads)
    # Threads that spin between pings would hold cores that the vehicle needs.
    settings.add_session_config_entry("session.force_spinning_stop", str(int(not spin)))
    settings.log_severity_level = 3  # It logs only errors.
    try:
        return onnxruntime.InferenceSession(graph, settings, ["CPUExecutionProvider"])
    except Exception as error:  # Its errors share no narrower base.
        raise SonarError(f"{graph} cannot be loaded: {error}") from None


def cuda_present() -> bool:
    """Returns whether there is a GPU, and a torch installation that can use it.

    It asks the driver first, so that a machine without a GPU never imports torch.
    """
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
    """Resolves auto, cpu or cuda to a device. It raises `SonarError` for cuda without a GPU."""
    if device != "cpu" and cuda_present():
        return "cuda"
    if device == "cuda":
        raise SonarError("device cuda needs an NVIDIA GPU and a CUDA build of torch; or use cpu")
    return "cpu"
