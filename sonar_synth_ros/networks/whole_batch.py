"""Computes over the whole batch where processes share it, so that their number changes no result.

Each process holds every `world_size`th picture. Until `synchronise` turns this on, and in a single
process, these functions see one process's pictures alone.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, distributed, nn
from torch.nn import functional

_is_enabled = False


def _world_size() -> int:
    return distributed.get_world_size() if _is_enabled and distributed.is_initialized() else 1


def mean_over_processes(values: Tensor) -> Tensor:
    """Returns the mean of every process's `values`, which take no gradient."""
    if _world_size() == 1:
        return values
    distributed.all_reduce(total := values.clone())
    return total / _world_size()


def weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    """Returns this process's term of a weighted mean. The terms' average is the whole batch's."""
    total = mean_over_processes(weights.sum()).clamp(min=1 / _world_size())
    return (values * weights).sum() / total


def normal_noise(shape: Sequence[int], device: torch.device, batch_axis: int = 0) -> Tensor:
    """Returns this process's part, of this shape, of standard normal noise for the whole batch."""
    size, whole = _world_size(), list(shape)
    whole[batch_axis] *= size
    noise = torch.randn(whole, device=device).unflatten(batch_axis, (-1, size))
    return noise.select(batch_axis + 1, distributed.get_rank() if size > 1 else 0)


class _Normalise(torch.autograd.Function):
    """Batch normalisation by the whole batch's statistics, through torch's fused CPU kernels."""

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor, *rest: Any) -> Tensor:
        mean, variance, ctx.eps = rest
        ctx.save_for_backward(inputs, weight, mean, variance)
        return functional.batch_norm(inputs, mean, variance, weight, bias, eps=ctx.eps)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        inputs, weight, mean, variance = ctx.saved_tensors
        direct, of_weight, of_bias = torch.ops.aten.native_batch_norm_backward(
            gradient, inputs, weight, mean, variance, None, None, False, ctx.eps, [True] * 3
        )
        # The inputs also act through the statistics, which adds a term that is linear in them.
        means = mean_over_processes(torch.stack([of_weight, of_bias])) / inputs[:, 0].numel()
        slope, offset = means * weight * (variance + ctx.eps).rsqrt()
        indirect = functional.batch_norm(inputs, mean, variance, slope, offset, eps=ctx.eps)
        return direct.sub_(indirect), of_weight, of_bias, None, None, None


def _synchronised_forward(norm: Any, inputs: Tensor) -> Tensor:
    if not norm.training:
        return nn.BatchNorm2d.forward(norm, inputs)
    with torch.no_grad():
        unused = torch.zeros(2, norm.num_features)
        mean, variance = torch.batch_norm_update_stats(inputs, unused[0], unused[1], 0.0)
        moments = mean_over_processes(torch.stack([mean.double(), variance + mean.double() ** 2]))
        mean, variance = moments[0].float(), (moments[1] - moments[0] ** 2).float()
        count = inputs[:, 0].numel() * _world_size()
        norm.running_mean.lerp_(mean, norm.momentum)
        norm.running_var.lerp_(variance * count / (count - 1), norm.momentum)
        norm.num_batches_tracked += 1
    return _Normalise.apply(inputs, norm.weight, norm.bias, mean, variance, norm.eps)


def synchronise(network: nn.Module, device: str, *, enabled: bool) -> None:
    """Sets whether this process's losses, noise and batch normalisation span the whole batch."""
    global _is_enabled
    _is_enabled = enabled
    if _world_size() > 1 and device == "cuda":
        nn.SyncBatchNorm.convert_sync_batchnorm(network)
    elif _world_size() > 1:  # Torch's own synchronised layer needs a GPU.
        for module in network.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.forward = partial(_synchronised_forward, module)  # type: ignore[method-assign]
