"""Saves and loads the state of training as one safetensors file.

The file is replaced in one step, so killing the process never leaves it half written.
"""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from ..errors import SonarError
from ..networks.weights import State
from ..system.writing import write_atomic

FORMAT = 2
History = dict[str, list[float]]
"""Each loss's value at every step so far, by the loss's name."""


def save_checkpoint(
    path: Path,
    network: torch.nn.Module,
    optimisers: Sequence[torch.optim.Optimizer],
    history: History,
) -> None:
    """Writes the network's weights, the optimisers' states and the loss history to `path`."""
    tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
    tensors |= {f"history/{name}": torch.tensor(values) for name, values in history.items()}
    for number, optimiser in enumerate(optimisers):
        for index, state in optimiser.state_dict()["state"].items():
            tensors |= {f"{number}/{index}/{name}": value for name, value in state.items()}
    stored = {name: value.cpu().contiguous() for name, value in tensors.items()}
    write_atomic(path, save(stored, {"format": json.dumps(FORMAT)}))


def load_checkpoint(
    path: Path,
    network: torch.nn.Module,
    optimisers: Sequence[torch.optim.Optimizer],
    from_format_1: Callable[[State], State] | None = None,
) -> History:
    """Restores the network and optimisers, and returns the losses of every step taken.

    `from_format_1` converts the weights of a network that has changed since that format. Its
    optimisers then start afresh, since their running means are of other losses' gradients. Raises
    `SonarError` if the file is damaged, or is of a newer format.
    """
    groups: dict[str, dict[str, torch.Tensor]] = {}
    try:
        with safe_open(path, "pt") as file:
            stored_format = json.loads(file.metadata()["format"])
            for key in file.keys():  # noqa: SIM118 (not a dict)
                group, _, name = key.partition("/")
                groups.setdefault(group, {})[name] = file.get_tensor(key)
    except SafetensorError as error:
        raise SonarError(f"{path} is damaged ({error}): remove it to start again") from None
    if stored_format > FORMAT:
        raise SonarError(f"{path} has checkpoint format {stored_format}: upgrade the package")
    if stored_format == 1 and from_format_1:
        groups["network"], optimisers = from_format_1(groups["network"]), ()
    network.load_state_dict(groups["network"])
    for number, optimiser in enumerate(optimisers):
        parameters = [each for group in optimiser.param_groups for each in group["params"]]
        for key, value in groups[str(number)].items():
            index, _, name = key.partition("/")
            parameter = parameters[int(index)]
            # Fused optimisers need each state in its parameter's memory layout.
            like = torch.empty_like(parameter) if value.shape == parameter.shape else value
            optimiser.state[parameter][name] = like.copy_(value).to(parameter.device)
    return {name: values.tolist() for name, values in groups["history"].items()}
