"""A torch detector to and from a model folder."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import torch

from ..networks.weights import export_graph, fold_norms, load_weights, save_weights
from .migration import from_format_1
from .model import GRAPH, Model
from .network import FasterRcnn, build_network


def load_network(model: Model) -> FasterRcnn:
    network = build_network(
        model.preset,
        len(model.classes),
        averaged_close_ups=model.averaged_close_ups,
        has_objectness=model.has_objectness,
    )
    if model.has_objectness:
        return load_weights(network, model.folder)
    return load_weights(network, model.folder, partial(from_format_1, fresh=network.state_dict()))


def write_graph(network: torch.nn.Module, model: Model, path: Path) -> None:
    names = {"input_names": ["canvas"], "output_names": ["outlines", "scores", "classes"]}
    export_graph(network, torch.zeros(1, 1, *model.canvas), path, **names)


def save_network(network: FasterRcnn, model: Model, *, half: bool = False) -> None:
    """Write the weights, then export the graph from them."""
    save_weights(network, model.folder, half=half)
    write_graph(fold_norms(load_network(model)), model, model.folder / GRAPH)
