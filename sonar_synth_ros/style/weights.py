"""Loads a torch style network from a model folder, and saves one to it."""

import torch
from torch import nn

from ..networks.weights import export_graph, load_weights, save_weights
from .model import StyleModel
from .refiner import build_refiner
from .stylebank import StyleBankNet


def as_styles(refiner: nn.Module) -> nn.Module:
    """Wraps a refiner as a network with one style, so that its weights have a bank's names."""
    return nn.ModuleDict({"styles": nn.ModuleList([refiner])})


def build_network(model: StyleModel) -> nn.Module:
    """Returns an untrained network of the model's kind and preset."""
    if model.kind == "stylebank":
        return StyleBankNet(model.preset, len(model.styles))
    return as_styles(build_refiner(model.preset))


def load_network(model: StyleModel) -> nn.Module:
    """Returns the model's network with its stored weights."""
    return load_weights(build_network(model), model.folder)


def save_network(network: nn.Module, model: StyleModel) -> None:
    """Writes the weights, and then exports each part from them as ONNX, for images of any size."""
    save_weights(network, model.folder)
    network = load_network(model)
    picture = torch.zeros(1, 1, 64, 96)
    any_size = {2: torch.export.Dim.DYNAMIC, 3: torch.export.Dim.DYNAMIC}
    for name, path in model.graphs.items():
        encoded = isinstance(network, StyleBankNet) and name != "encoder"
        example = network.get_submodule("encoder")(picture).detach() if encoded else picture
        part = network.get_submodule(name)
        export_graph(part, example, path, input_names=["input"], dynamic_shapes=(any_size,))
