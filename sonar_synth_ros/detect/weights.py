"""A torch detector to and from a model folder."""

from __future__ import annotations

from pathlib import Path

import torch

from ..networks.weights import export_graph, fold_norms, load_weights, save_weights
from .model import GRAPH, Model
from .network import FasterRcnn, build_network


def load_network(model: Model) -> FasterRcnn:
    averaged = model.averaged_close_ups
    network = build_network(model.preset, len(model.classes), averaged_close_ups=averaged)
    return load_weights(network, model.folder)


def write_graph(network: FasterRcnn, model: Model, path: Path) -> None:
    names = {"input_names": ["canvas"], "output_names": ["outlines", "scores", "classes"]}
    export_graph(network, torch.zeros(1, 1, *model.canvas), path, **names)


def save_network(network: FasterRcnn, model: Model, *, half: bool = False) -> None:
    """Write the weights, then export the graph from them."""
    save_weights(network, model.folder, half=half)
    write_graph(fold_norms(load_network(model)), model, model.folder / GRAPH)
