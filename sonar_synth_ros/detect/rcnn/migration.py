"""Converts weights of model format 1, from releases 0.1.0 and 0.2.0, to the current network."""

import torch

from ...networks.weights import State

# Format 1 has one branch that both finds and names objects. Each of format 2's two branches starts
# as a copy of it.
_BRANCH = {"head.close_up.3.": "coarse.", "head.join.": "join."}
# The prefixes of the layers that format 1 does not have.
_ADDED = "backbone.context.", "head.naming.fine."
# The predictor's last outputs are four box offsets and four corner cuts.
_BOX_OUTPUTS = 8


def from_format_1(stored: State, fresh: State) -> State:
    """Returns weights with which a network without objectness gives the stored one's logits.

    Layers that format 1 lacks come from `fresh`, a new network's weights, in which they add 0.
    """
    state = {name: value for name, value in fresh.items() if name.startswith(_ADDED)}
    for name, value in stored.items():
        start = next(filter(name.startswith, _BRANCH), None)
        if start:
            part = _BRANCH[start] + name.removeprefix(start)
            state[f"head.finding.{part}"] = state[f"head.naming.{part}"] = value
        elif name.startswith("predictor."):
            state[name] = torch.cat([value[:1], value[-_BOX_OUTPUTS:]])
            state[name.replace("predictor", "classifier")] = value[1:-_BOX_OUTPUTS]
        else:
            state[name] = value
    return state
