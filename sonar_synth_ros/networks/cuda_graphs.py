"""Replays a function of tensors as a CUDA graph, since small networks wait on kernel launches."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

# The number of plain calls with each combination of arguments before its graph is captured.
_WARM_UP_CALLS = 2
# The number of graphs that are kept. The oldest makes way for a new one.
_MAX_GRAPHS = 8


class Graphed:
    """Wraps a function of tensors, so that calls replay a captured CUDA graph.

    It keeps a graph for each combination of tensor shapes and other arguments. The function must
    not synchronise with the host, and its result is overwritten by the next call.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._stream = torch.cuda.Stream()
        self._calls: Counter[tuple[Any, ...]] = Counter()
        self._graphs: dict[tuple[Any, ...], tuple[torch.cuda.CUDAGraph, list[Any], Any]] = {}

    def __call__(self, *arguments: Any) -> Any:
        """Returns the function's result. Tensors that are on the host are copied to the GPU."""
        key = tuple(each.shape if isinstance(each, Tensor) else each for each in arguments)
        if key not in self._graphs:
            inputs = [each.cuda() if isinstance(each, Tensor) else each for each in arguments]
            self._calls[key] += 1
            if self._calls[key] <= _WARM_UP_CALLS:
                return self._warm_up(inputs)
            if len(self._graphs) == _MAX_GRAPHS:
                del self._graphs[next(iter(self._graphs))]
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, stream=self._stream, capture_error_mode="thread_local"):
                self._graphs[key] = graph, inputs, self._function(*inputs)
        graph, inputs, outputs = self._graphs[key]
        for fixed, given in zip(inputs, arguments, strict=True):
            if isinstance(fixed, Tensor):
                fixed.copy_(given)
        graph.replay()
        return outputs

    def _warm_up(self, inputs: list[Any]) -> Any:
        torch.cuda.synchronize()
        with torch.cuda.stream(self._stream):
            outputs = self._function(*inputs)
        torch.cuda.synchronize()
        return outputs
