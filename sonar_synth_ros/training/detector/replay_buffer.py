"""Provides a replay buffer of training crops, which keeps busy a GPU that outruns the simulator."""

from collections.abc import Sequence

import torch
from numpy.random import Generator
from torch import Tensor

STEPS_KEPT = 2000
"""A crop can be drawn again for this many steps after the one that made it."""


class ReplayBuffer:
    """Holds the latest batches on a device, and draws larger batches from them at random.

    A batch is a sequence of tensors that each have one row for each crop. Rows may be of any
    length: the shorter ones are padded with the values in `padding`, one for each tensor.
    """

    def __init__(self, padding: Sequence[Tensor | float], device: str) -> None:
        self._padding, self._device = padding, device
        self._stores: list[Tensor] = []
        self._rows = 0

    def _store_for(self, index: int, tensor: Tensor) -> Tensor:
        """Returns the store of a batch's `index`th tensor, widened if that has longer rows."""
        if index == len(self._stores):
            self._stores.append(tensor.new_empty(STEPS_KEPT * len(tensor), 0, *tensor.shape[2:]))
        store = self._stores[index]
        if missing := max(tensor.shape[1] - store.shape[1], 0):
            added = store.new_empty(len(store), missing, *store.shape[2:])
            added[:] = self._padding[index]
            self._stores[index] = torch.cat([store, added], 1)
        return self._stores[index]

    def add(self, step: int, batch: Sequence[Tensor]) -> None:
        """Stores the batch of a step, counted from 0, in place of the oldest."""
        size = len(batch[0])
        first = step % STEPS_KEPT * size
        for index, tensor in enumerate(batch):
            tensor = tensor.to(self._device)
            rows = self._store_for(index, tensor)[first : first + size]
            rows[:, tensor.shape[1] :] = self._padding[index]
            rows[:, : tensor.shape[1]] = tensor
        self._rows = min(step + 1, STEPS_KEPT) * size

    def sample(self, rng: Generator, size: int) -> tuple[Tensor, ...]:
        """Returns a batch of `size` stored crops."""
        rows = torch.from_numpy(rng.integers(self._rows, size=size)).to(self._device)
        return tuple(store[rows] for store in self._stores)
