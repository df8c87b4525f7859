"""Loads a torch detector from a model folder, and saves one to it."""

from functools import partial
from pathlib import Path

import torch

from ..networks.weights import export_graph, fold_norms, load_weights, save_weights
from .model import GRAPH, Model
from .rcnn.augmentation import PLAIN, PRESET_TRANSFORMS, AugmentedNetwork
from .rcnn.migration import from_format_1
from .rcnn.network import FasterRcnn
from .rcnn.presets import build_network


def load_network(model: Model) -> FasterRcnn:
    """Builds the model's network and loads its weights, migrating those of format 1."""
    network = build_network(
        model.preset,
        len(model.classes),
        averaged_close_ups=model.averaged_close_ups,
        has_objectness=model.has_objectness,
    )
    if model.has_objectness:
        return load_weights(network, model.folder)
    return load_weights(network, model.folder, partial(from_format_1, fresh=network.state_dict()))


def load_for_inference(model: Model) -> AugmentedNetwork:
    """Returns the model's network with its preset's test-time augmentation."""
    return AugmentedNetwork(load_network(model), PRESET_TRANSFORMS.get(model.preset, PLAIN)).eval()


def write_graph(network: torch.nn.Module, model: Model, path: Path) -> None:
    """Exports the network to `path` as an ONNX graph for one canvas of the model's size."""
    names = {"input_names": ["canvas"], "output_names": ["outlines", "scores", "classes"]}
    export_graph(network, torch.zeros(1, 1, *model.canvas), path, **names)


def save_network(network: FasterRcnn, model: Model, *, half: bool = False) -> None:
    """Writes the weights into the model's folder, and then exports the graph from them.

    `half` stores the weights in half precision.
    """
    save_weights(network, model.folder, half=half)
    write_graph(fold_norms(load_for_inference(model)), model, model.folder / GRAPH)
