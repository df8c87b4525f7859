"""Runs a style model: ONNX Runtime on the CPU, torch in half precision on CUDA."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ..networks.devices import onnx_session
from .model import Blend, StyleModel

Runtime = Callable[[np.ndarray, Blend], np.ndarray]
"""Styles an 8-bit image, whose sides are divisible by 4, with a blend. Returns an 8-bit image."""


def run_parts(parts: Mapping[str, Callable[[Any], Any]], images: Any, blend: Blend) -> Any:
    """Passes images, as arrays or as tensors, through the parts of a style model.

    `parts` has the keys of `StyleModel.graphs`. Styles are blended in the decoder's input.
    """
    features = parts["encoder"](images) if "encoder" in parts else images
    first, *others = (parts[f"styles.{index}"](features) for index, _ in blend)
    mixed = first * blend[0][1] if others else first
    for styled, (_, weight) in zip(others, blend[1:], strict=True):
        mixed = mixed + styled * weight
    return parts["decoder"](mixed) if "decoder" in parts else mixed


def onnx_runtime(model: StyleModel) -> Runtime:
    """Returns a runtime of the model's ONNX graphs on the CPU."""

    def part(session: Any) -> Callable[[np.ndarray], np.ndarray]:
        return lambda given: session.run(None, {"input": given})[0]

    parts = {name: part(onnx_session(path)) for name, path in model.graphs.items()}

    def run(image: np.ndarray, blend: Blend) -> np.ndarray:
        styled = run_parts(parts, image[None, None] / np.float32(255), blend)
        return (styled[0, 0].clip(0, 1) * 255 + 0.5).astype(np.uint8)

    return run


def cuda_runtime(model: StyleModel) -> Runtime:
    """Returns a runtime that replays the model as a CUDA graph, in half precision."""
    import torch

    from ..networks.cuda_graphs import Graphed
    from .layers import instance_to_batch_norm
    from .weights import load_network

    network = instance_to_batch_norm(load_network(model))
    network.to("cuda", torch.half, memory_format=torch.channels_last)  # type: ignore[call-overload]
    parts = {name: network.get_submodule(name) for name in model.graphs}

    @Graphed
    def forward(image: torch.Tensor, blend: Blend) -> torch.Tensor:
        styled = run_parts(parts, image[None, None].half() / 255, blend)
        return (styled[0, 0].clamp(0, 1) * 255).round().byte()

    @torch.no_grad()
    def run(image: np.ndarray, blend: Blend) -> np.ndarray:
        return forward(torch.from_numpy(image), blend).cpu().numpy()

    return run
