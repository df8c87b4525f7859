"""Loads and saves a torch module's weights in a model folder, and exports it as ONNX."""

import logging
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import nn
from torch.nn.utils import fuse_conv_bn_eval

from ..errors import SonarError
from ..system.writing import write_atomic
from .cards import WEIGHTS

State = dict[str, torch.Tensor]
Network = TypeVar("Network", bound=nn.Module)


def load_weights(
    network: Network, folder: Path, migrate: Callable[[State], State] = dict
) -> Network:
    """Loads the folder's weights into the network, and returns it in evaluation mode.

    `migrate` converts the stored weights first. It raises `SonarError` if they cannot be read or do
    not fit the network.
    """
    try:
        network.load_state_dict(migrate(load_file(folder / WEIGHTS)))
    except (OSError, SafetensorError, RuntimeError) as error:
        raise SonarError(f"{folder / WEIGHTS} cannot be loaded: {error}") from None
    return network.eval()


def save_weights(network: nn.Module, folder: Path, *, half: bool = False) -> None:
    """Writes the network's weights into the folder. `half` stores kernels in half precision."""
    state = {name: value.cpu().contiguous() for name, value in network.state_dict().items()}
    if half:  # Normalisation's statistics need the full range.
        state = {name: value.half() if value.ndim > 1 else value for name, value in state.items()}
    write_atomic(folder / WEIGHTS, save(state))


def fold_norms(network: Network) -> Network:
    """Merges each batch normalisation into its convolution, in place."""
    for block in [each for each in network.modules() if isinstance(each, nn.Sequential)]:
        for index in range(len(block) - 1):
            layer, norm = block[index], block[index + 1]
            if isinstance(layer, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                block[index], block[index + 1] = fuse_conv_bn_eval(layer, norm), nn.Identity()
    return network


def export_graph(network: nn.Module, example: torch.Tensor, path: Path, **options: Any) -> None:
    """Writes the network as ONNX, traced on `example`. `options` go to `torch.onnx.export`."""
    for name in ("torch.onnx", "onnx_ir"):
        logging.getLogger(name).setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            network, (example,), opset_version=18, dynamo=True, verbose=False, **options
        )
    assert program is not None
    proto = program.model_proto
    graph = proto.graph
    # The exporter notes each node's stack trace, with the paths of the machine that trained it.
    for part in (graph, *graph.node, *graph.value_info, *graph.input):
        del part.metadata_props[:]
    write_atomic(path, proto.SerializeToString())
