"""What the benchmark times us against. Peers have random weights, which cost the same to run."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np

from ..networks.devices import onnx_session
from ..parallel import cores
from ..sonar.cfar import threshold_factor
from ..style import StyleModel
from ..style.runtime import cuda_runtime, through


def onnx_network(graph: Path) -> Callable[[], object]:
    session = onnx_session(graph, spin=True)
    source = session.get_inputs()[0]
    feed = {source.name: np.random.default_rng(0).random(source.shape, np.float32)}
    return lambda: session.run(None, feed)


def _stock_network(image: np.ndarray) -> Any:
    """At the picture's own size, not enlarged as by default."""
    import torch
    from torchvision.models.detection import fasterrcnn_resnet50_fpn

    torch.set_num_threads(cores())
    torch.manual_seed(0)
    return fasterrcnn_resnet50_fpn(
        weights_backbone=None, num_classes=3, min_size=min(image.shape), max_size=max(image.shape)
    ).eval()


def stock_faster_rcnn(image: np.ndarray) -> Callable[[], object]:
    import torch

    network = _stock_network(image)
    pixels = torch.from_numpy(image).expand(3, -1, -1) / 255
    return torch.inference_mode()(lambda: network([pixels]))


def stock_faster_rcnn_on_gpu(image: np.ndarray) -> Callable[[], object]:
    """From the host's array to boxes on the host."""
    import torch

    network = _stock_network(image).cuda()

    @torch.inference_mode()
    def run() -> object:
        [found] = network([torch.from_numpy(image).cuda().expand(3, -1, -1) / 255])
        return {name: values.cpu() for name, values in found.items()}

    return run


@numba.njit
def _soca_loop(beams: np.ndarray, side: int, guard: int, factor: float) -> np.ndarray:
    mask = np.zeros(beams.shape, np.uint8)
    for beam in range(beams.shape[0]):
        for cell in range(side + guard, beams.shape[1] - side - guard):
            before = after = np.float32(0)
            for step in range(guard + 1, guard + side + 1):
                before += beams[beam, cell - step]
                after += beams[beam, cell + step]
            mask[beam, cell] = beams[beam, cell] > factor * min(before, after) / side
    return mask


def window_loop(power: np.ndarray) -> Callable[[], np.ndarray]:
    """SOCA that sums every window afresh, given memory in the order that suits it."""
    beams, factor = np.ascontiguousarray(power.T), threshold_factor("soca", 40, 0.1)
    return lambda: _soca_loop(beams, 20, 5, factor).T


def paper_size_on_gpu(kind: str, image: np.ndarray) -> tuple[Callable[[], object], ...]:
    """One untrained style network: through our CUDA runtime, and in plain torch."""
    import torch

    from ..networks.weights import save_weights
    from ..style.weights import build_network

    with tempfile.TemporaryDirectory() as folder:
        model = StyleModel(Path(folder), kind, "paper", ("any",), ())
        network = build_network(model).eval().cuda()
        save_weights(network, model.folder)
        ours = cuda_runtime(model)
    parts, blend = {name: network.get_submodule(name) for name in model.graphs}, ((0, 1.0),)

    @torch.inference_mode()
    def plain() -> np.ndarray:
        styled = through(parts, torch.from_numpy(image).cuda()[None, None] / 255, blend)
        return (styled[0, 0].clamp(0, 1) * 255).round().byte().cpu().numpy()

    return lambda: ours(image, blend), plain
