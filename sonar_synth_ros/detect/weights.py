"""A torch detector to and from a model folder."""

from __future__ import annotations

import torch

from ..networks.weights import export_graph, load_weights, save_weights
from .model import GRAPH, Model
from .network import FasterRcnn, build_network


def load_network(model: Model) -> FasterRcnn:
    return load_weights(build_network(model.preset, len(model.classes)), model.folder)


def save_network(network: FasterRcnn, model: Model) -> None:
    """Write the weights, then export the graph from them."""
    save_weights(network, model.folder)
    export_graph(
        load_network(model),
        torch.zeros(1, 1, *model.canvas),
        model.folder / GRAPH,
        input_names=["canvas"],
        output_names=["outlines", "scores", "classes"],
    )
