"""Optimisers and their schedule."""

from __future__ import annotations

import torch
from torch import Tensor, nn

_WARM_UP_STEPS = 150


def rate_factor(step: int, steps: int, decay: str) -> float:
    """A short warm-up; then down to nothing in a line, or to a twentieth exponentially."""
    progress = step / steps
    fall = 0.05**progress if decay == "exponential" else min(1.0, (1 - progress) / 0.7)
    return float(fall * min(1.0, (step + 1) / min(_WARM_UP_STEPS, 1 + steps / 10)))


def _as_matrix(weight: Tensor) -> Tensor:
    """A view of a linear or channels-last convolution weight, one row for each output."""
    return weight.movedim(1, -1).view(len(weight), -1)


class Optimiser:
    """Adam, or Muon for the hidden layers' weights with AdamW for the rest."""

    def __init__(self, network: nn.Module, kind: str, rate: float, weight_decay: float) -> None:
        self._rate = rate
        parameters = list(network.parameters())
        hidden = [p for p in parameters if kind == "muon" and p.ndim > 1 and _is_hidden(p)]
        # Muon takes only matrices, so it steps views that share the weights' memory.
        self._views = [(weight, _as_matrix(weight.detach())) for weight in hidden]
        self.parts: list[torch.optim.Optimizer]
        if kind == "adam":
            self.parts = [torch.optim.Adam(parameters, rate, weight_decay=weight_decay, fused=True)]
        else:
            others = [p for p in parameters if not any(p is weight for weight in hidden)]
            matrices = [view for _, view in self._views]
            self.parts = [
                torch.optim.AdamW(others, rate, weight_decay=0, fused=True),
                torch.optim.Muon(matrices, rate, weight_decay, adjust_lr_fn="match_rms_adamw"),
            ]

    def step(self, factor: float) -> None:
        for weight, view in self._views:
            assert weight.grad is not None
            view.grad = weight.grad.movedim(1, -1).reshape(view.shape)
        for part in self.parts:
            for group in part.param_groups:
                group["lr"] = self._rate * factor
            part.step()


def _is_hidden(weight: Tensor) -> bool:
    """Input and output layers are narrow on one side."""
    return min(weight.shape[:2]) >= 16
