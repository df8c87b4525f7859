"""A torch network to and from a model folder."""

from __future__ import annotations

import logging
import warnings

import onnx
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from ..errors import SonarError
from .model import GRAPH, WEIGHTS, Model
from .network import FasterRcnn, build_network


def load_network(model: Model) -> FasterRcnn:
    network = build_network(model.preset, len(model.classes))
    try:
        network.load_state_dict(load_file(model.folder / WEIGHTS))
    except (OSError, SafetensorError, RuntimeError) as error:
        raise SonarError(f"{model.folder / WEIGHTS} cannot be loaded: {error}") from None
    return network.eval()


def save_network(network: FasterRcnn, model: Model) -> None:
    """Write the weights, then export the graph from them."""
    state = {name: value.cpu().contiguous() for name, value in network.state_dict().items()}
    save_file(state, model.folder / WEIGHTS)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            load_network(model),
            (torch.zeros(1, 1, *model.canvas),),
            input_names=["canvas"],
            output_names=["outlines", "scores", "classes"],
            opset_version=18,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    graph = program.model_proto
    # The exporter notes each node's stack trace, with the paths of the machine that trained it.
    for part in (graph.graph, *graph.graph.node, *graph.graph.value_info, *graph.graph.input):
        del part.metadata_props[:]
    onnx.save(graph, model.folder / GRAPH)
