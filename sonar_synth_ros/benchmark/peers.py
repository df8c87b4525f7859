"""Builds the networks that ours are timed against.

The detectors have random weights, which cost the same to run as trained ones.
"""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torchvision.models import detection

from ..networks.devices import onnx_session
from ..style import StyleModel
from ..style.runtime import run_parts
from ..style.weights import load_network
from ..system.parallel import cores
from .bench import Job


def _onnx_network(graph: Path) -> Job:
    """Returns a job that runs an ONNX graph on random input."""
    session = onnx_session(graph, spin=True)
    source = session.get_inputs()[0]
    feed = {source.name: np.random.default_rng(0).random(source.shape, np.float32)}
    return lambda: session.run(None, feed)


def _torchvision_detector(build: Any, image: np.ndarray, device: str, **sizes: int) -> Job:
    """Returns a job that runs the detector from torchvision's function `build` on a picture."""
    torch.set_num_threads(cores())
    torch.manual_seed(0)
    network = build(weights_backbone=None, num_classes=3, **sizes).eval().to(device)

    @torch.inference_mode()
    def run() -> object:
        [found] = network([torch.from_numpy(image).to(device).expand(3, -1, -1) / 255])
        return {name: values.cpu() for name, values in found.items()}

    return run


def stock_faster_rcnn(image: np.ndarray, device: str = "cpu") -> Job:
    """Returns a job that runs torchvision's ResNet-50 FPN Faster R-CNN on an 8-bit picture.

    The picture keeps its size, where torchvision would by default enlarge it.
    """
    sizes = {"min_size": min(image.shape), "max_size": max(image.shape)}
    return _torchvision_detector(detection.fasterrcnn_resnet50_fpn, image, device, **sizes)


def light_detector(yolo: Path | None, image: np.ndarray) -> dict[str, Job]:
    """Returns the job of one fast detector on the CPU, by the detector's name.

    It is YOLO11n if its ONNX file is given. Otherwise it is torchvision's fastest Faster R-CNN,
    which shrinks the picture to 320 pixels.
    """
    if yolo:
        return {"YOLO11n's network alone": _onnx_network(yolo)}
    build = detection.fasterrcnn_mobilenet_v3_large_320_fpn
    return {"stock MobileNet FPN": _torchvision_detector(build, image, "cpu")}


def style_in_torch(model: StyleModel, image: np.ndarray, device: str) -> Job:
    """Returns a job that applies a model's first style in eager torch, in single precision."""
    torch.set_num_threads(cores())
    network = load_network(model).to(device)
    parts = {name: network.get_submodule(name) for name in model.graphs}

    @torch.inference_mode()
    def run() -> np.ndarray:
        styled = run_parts(parts, torch.from_numpy(image).to(device)[None, None] / 255, ((0, 1.0),))
        return (styled[0, 0].clamp(0, 1) * 255).round().byte().cpu().numpy()

    return run
