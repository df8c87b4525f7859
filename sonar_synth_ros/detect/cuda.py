"""Runs detection on the GPU, with one upload of the ping, one graph launch and one download."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..networks.cuda_graphs import Graphed
from ..networks.weights import fold_norms
from ..sonar import Canvas
from ..sonar.geometry import pixel_centres
from .model import Model
from .rcnn.augmentation import AugmentedNetwork
from .weights import load_for_inference


def half_precision(network: AugmentedNetwork, device: str) -> Callable[[Tensor], Tensor]:
    """Converts the network to half precision on the device, in place, and returns its function.

    That takes an 8-bit canvas (height, width), and returns rows of 10 values: an outline, a score
    and a class index.
    """
    fold_norms(network)
    network.requires_grad_(False).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    for layer in network.modules():
        if isinstance(layer, (nn.Conv2d, nn.Linear)):
            layer.half()
    # Only the submodules are autocast, since half precision cannot place a box to 0.1 pixels.
    for part in network.network.children():
        part.forward = torch.autocast(device, torch.half, cache_enabled=False)(part.forward)

    def forward(canvas: Tensor) -> Tensor:
        outlines, scores, classes = network(canvas[None, None].float())
        return torch.cat([outlines[0], scores.T, classes.T.float()], 1)

    return forward


@lru_cache(maxsize=8)
def canvas_drawer(canvas: Canvas, device: str) -> Callable[[Tensor], Tensor]:
    """Returns `Canvas.draw` for tensors on the device. The host's is slower than the network."""
    height, width = canvas.geometry.shape
    px, py = np.broadcast_arrays(*canvas.to_input(*pixel_centres(canvas.shape)))
    grid = np.stack([2 * px / width - 1, 2 * py / height - 1], -1)[None]
    kernels = list(map(cv2.getGaussianKernel, canvas.blur_size, canvas.sigma))
    across, down, places, valid = (
        torch.tensor(each, dtype=torch.float32, device=device)
        for each in (kernels[0].T[None, None], kernels[1][None, None], grid, canvas.valid)
    )
    reach_x, reach_y = (len(kernel) // 2 for kernel in kernels)
    edges = "reflect" if reach_x < width and reach_y < height else "replicate"

    def draw(image: Tensor) -> Tensor:
        padded = functional.pad(image[None, None].float(), [reach_x] * 2 + [reach_y] * 2, edges)
        blurred = functional.conv2d(functional.conv2d(padded, down), across)
        drawn = functional.grid_sample(blurred, places, padding_mode="border", align_corners=False)
        return (drawn[0, 0] * valid).round().byte()

    return draw


def unpacked(rows: Tensor) -> Sequence[np.ndarray]:
    """Downloads the rows of `half_precision`, and splits them into outlines, scores and classes."""
    table = rows.cpu().numpy()
    return table[:, :-2], table[:, -2], table[:, -1].astype(int)


def draw(canvas: Canvas, image: np.ndarray) -> Tensor:
    """Uploads a scaled ping, and draws it on the canvas on the GPU."""
    return canvas_drawer(canvas, "cuda")(torch.from_numpy(np.ascontiguousarray(image)).cuda())


def runtime(model: Model) -> Callable[[np.ndarray | Tensor], Sequence[np.ndarray]]:
    """Loads the model on the GPU, and returns a `Runtime` that replays it as a CUDA graph."""
    forward = Graphed(half_precision(load_for_inference(model), "cuda"))
    return lambda canvas: unpacked(forward(torch.as_tensor(canvas)))
