"""Other networks to be timed against. They have random weights, which cost the same to run."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torchvision.models import detection

from ..networks.devices import onnx_session
from ..style import StyleModel
from ..style.runtime import through
from ..style.weights import load_network
from ..system.parallel import cores
from .bench import Job


def onnx_network(graph: Path) -> Job:
    session = onnx_session(graph, spin=True)
    source = session.get_inputs()[0]
    feed = {source.name: np.random.default_rng(0).random(source.shape, np.float32)}
    return lambda: session.run(None, feed)


def _stock(build: Any, shape: tuple[int, ...] | None) -> Any:
    """Given a shape, at that size, and not enlarged as by default."""
    torch.set_num_threads(cores())
    torch.manual_seed(0)
    sizes = {"min_size": min(shape), "max_size": max(shape)} if shape else {}
    return build(weights_backbone=None, num_classes=3, **sizes)


def _detecting(network: Any, image: np.ndarray, device: str) -> Job:
    network.eval().to(device)

    @torch.inference_mode()
    def run() -> object:
        [found] = network([torch.from_numpy(image).to(device).expand(3, -1, -1) / 255])
        return {name: values.cpu() for name, values in found.items()}

    return run


def stock_faster_rcnn(image: np.ndarray, device: str = "cpu") -> Job:
    return _detecting(_stock(detection.fasterrcnn_resnet50_fpn, image.shape), image, device)


def smallest_faster_rcnn(image: np.ndarray) -> Job:
    """torchvision's fastest, which shrinks the picture to 320 pixels."""
    network = _stock(detection.fasterrcnn_mobilenet_v3_large_320_fpn, None)
    return _detecting(network, image, "cpu")


def style_in_torch(model: StyleModel, image: np.ndarray, device: str) -> Job:
    """A model's first style, in eager single precision."""
    torch.set_num_threads(cores())
    network = load_network(model).to(device)
    parts = {name: network.get_submodule(name) for name in model.graphs}

    @torch.inference_mode()
    def run() -> np.ndarray:
        styled = through(parts, torch.from_numpy(image).to(device)[None, None] / 255, ((0, 1.0),))
        return (styled[0, 0].clamp(0, 1) * 255).round().byte().cpu().numpy()

    return run
