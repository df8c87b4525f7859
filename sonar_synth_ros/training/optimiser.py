"""Provides the optimisers. Learning rates are tensors, so that a CUDA graph sees them change."""

from collections.abc import Iterable

import torch
from torch import Tensor

from . import distributed

# The coefficients of Muon's quintic Newton-Schulz iteration, and its number of steps.
_NEWTON_SCHULZ, _NEWTON_SCHULZ_STEPS = (3.4445, -4.775, 2.0315), 5
# Muon takes a weight with at least this many inputs and outputs. Input and output layers are
# narrower on one side, and are left to Adam.
_MIN_HIDDEN_WIDTH = 16


def has_bfloat16(device: str) -> bool:
    """Returns whether the device has bfloat16 in hardware.

    Emulated, it is several times slower than float32.
    """
    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def _orthogonalised(matrices: Tensor) -> Tensor:
    """Returns a batch of matrices, each with its singular values brought near 1."""
    tall = matrices.shape[1] > matrices.shape[2]
    wide = matrices.mT if tall else matrices
    wide = wide / wide.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    a, b, c = _NEWTON_SCHULZ
    for _ in range(_NEWTON_SCHULZ_STEPS):
        square = wide @ wide.mT
        wide = wide.baddbmm(square.baddbmm(square, square, beta=b, alpha=c), wide, beta=a)
    return wide.mT if tall else wide


class _Muon(torch.optim.Optimizer):
    """The Muon optimiser.

    Torch's own takes no convolutions, insists on bfloat16, and cannot be in a CUDA graph.
    """

    def __init__(self, weights: list[Tensor], rate: Tensor, weight_decay: float) -> None:
        shapes = dict.fromkeys(weight.shape for weight in weights)
        groups = [{"params": [w for w in weights if w.shape == shape]} for shape in shapes]
        super().__init__(groups, {"lr": rate, "weight_decay": weight_decay})
        self._precision = torch.bfloat16 if has_bfloat16(rate.device.type) else torch.float32

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            directions = []
            for weight in group["params"]:
                if not self.state[weight]:
                    self.state[weight]["momentum"] = torch.zeros_like(weight)
                # This is Nesterov momentum of 0.95.
                momentum = self.state[weight]["momentum"].lerp_(weight.grad, 0.05)
                directions.append(weight.grad.lerp(momentum, 0.95).flatten(1))
            updates = _orthogonalised(torch.stack(directions).to(self._precision))
            # The update is scaled to the size of an Adam step, so that one rate serves both.
            updates = updates.float() * 0.2 * max(updates.shape[1:]) ** 0.5
            for weight, update in zip(group["params"], updates, strict=True):
                change = update.view(weight.shape).add(weight, alpha=group["weight_decay"])
                weight.addcmul_(change, group["lr"], value=-1)


def _is_hidden(weight: Tensor) -> bool:
    return weight.ndim > 1 and min(weight.shape[:2]) >= _MIN_HIDDEN_WIDTH


class Optimiser:
    """Optimises parameters with Adam, or with Muon for hidden layers and Adam for the rest.

    `kind` is `adam` or `muon`, `rate` is the peak learning rate, and `momentum` is Adam's first
    beta. Where Muon is used, `weight_decay` applies to its weights alone.
    """

    def __init__(
        self,
        parameters: Iterable[Tensor],
        kind: str,
        rate: float,
        weight_decay: float = 0.0,
        momentum: float = 0.9,
    ) -> None:
        self._parameters = [each for each in parameters if each.requires_grad]
        device = self._parameters[0].device
        self._full_rate, self._rate = rate, torch.tensor(rate, device=device)
        hidden = {each for each in self._parameters if kind == "muon" and _is_hidden(each)}
        adam = torch.optim.Adam(
            [each for each in self._parameters if each not in hidden],
            self._rate,
            (momentum, 0.999),
            weight_decay=0 if hidden else weight_decay,
            fused=True,
            capturable=device.type == "cuda",
        )
        self.parts: list[torch.optim.Optimizer] = [adam]
        """The torch optimisers inside this one, whose states a checkpoint stores."""
        if hidden:
            matrices = [each for each in self._parameters if each in hidden]
            self.parts.append(_Muon(matrices, self._rate, weight_decay))

    def scale_rate(self, factor: float) -> None:
        """Sets the learning rate to `factor` times its peak."""
        self._rate.fill_(self._full_rate * factor)

    def minimise(self, loss: Tensor, clip: float | None = None) -> None:
        """Backpropagates `loss` to this optimiser's parameters alone, and takes one step.

        The gradients are averaged over all processes. `clip` is the largest norm allowed them.
        """
        for part in self.parts:
            part.zero_grad()
        torch.autograd.backward(loss, inputs=self._parameters)
        gradients = [each.grad for each in self._parameters if each.grad is not None]
        distributed.all_reduce_mean(gradients)
        if clip:
            torch.nn.utils.clip_grad_norm_(self._parameters, clip)
        for part in self.parts:
            part.step()
