"""A torch style network to and from a model folder."""

import torch
from torch import nn

from ..networks.weights import export_graph, load_weights, save_weights
from .model import StyleModel
from .refiner import build_refiner
from .stylebank import StyleBankNet


def as_styles(refiner: nn.Module) -> nn.Module:
    """A refiner as a network with one style."""
    return nn.ModuleDict({"styles": nn.ModuleList([refiner])})


def build_network(model: StyleModel) -> nn.Module:
    if model.kind == "stylebank":
        return StyleBankNet(model.preset, len(model.styles))
    return as_styles(build_refiner(model.preset))


def load_network(model: StyleModel) -> nn.Module:
    return load_weights(build_network(model), model.folder)


def save_network(network: nn.Module, model: StyleModel) -> None:
    """Write the weights, then export each part from them, for pictures of any size."""
    save_weights(network, model.folder)
    network = load_network(model)
    picture = torch.zeros(1, 1, 64, 96)
    free = torch.export.Dim.DYNAMIC
    for name, path in model.graphs.items():
        encoded = isinstance(network, StyleBankNet) and name != "encoder"
        export_graph(
            network.get_submodule(name),
            network.get_submodule("encoder")(picture).detach() if encoded else picture,
            path,
            input_names=["input"],
            dynamic_shapes=({2: free, 3: free},),
        )
