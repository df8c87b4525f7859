"""A torch module to and from the files of a model folder."""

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
from ..system.writing import write_whole
from .cards import WEIGHTS

State = dict[str, torch.Tensor]
Network = TypeVar("Network", bound=torch.nn.Module)


def load_weights(
    network: Network, folder: Path, migrate: Callable[[State], State] = dict
) -> Network:
    try:
        network.load_state_dict(migrate(load_file(folder / WEIGHTS)))
    except (OSError, SafetensorError, RuntimeError) as error:
        raise SonarError(f"{folder / WEIGHTS} cannot be loaded: {error}") from None
    return network.eval()


def save_weights(network: torch.nn.Module, folder: Path, *, half: bool = False) -> None:
    state = {name: value.cpu().contiguous() for name, value in network.state_dict().items()}
    if half:  # Normalisation's statistics need the full range.
        state = {name: value.half() if value.ndim > 1 else value for name, value in state.items()}
    write_whole(folder / WEIGHTS, save(state))


def fold_norms(network: Network) -> Network:
    """Merges each batch normalisation into its convolution, in place."""
    for block in [each for each in network.modules() if isinstance(each, nn.Sequential)]:
        for index in range(len(block) - 1):
            layer, norm = block[index], block[index + 1]
            if isinstance(layer, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                block[index], block[index + 1] = fuse_conv_bn_eval(layer, norm), nn.Identity()
    return network


def export_graph(network: torch.nn.Module, example: torch.Tensor, path: Path, **names: Any) -> None:

    for name in ("torch.onnx", "onnx_ir"):
        logging.getLogger(name).setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            network, (example,), opset_version=18, dynamo=True, verbose=False, **names
        )
    assert program is not None
    proto = program.model_proto
    graph = proto.graph
    # The exporter notes each node's stack trace, with the paths of the machine that trained it.
    for part in (graph, *graph.node, *graph.value_info, *graph.input):
        del part.metadata_props[:]
    write_whole(path, proto.SerializeToString())
