"""Supports distributed training, as under `torchrun`.

Each process takes its share of every batch.
"""

import math
import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import torch
from torch import Tensor, distributed
from torch.nn.utils import parameters_to_vector

from ..errors import SonarError
from ..system.parallel import cores

# The most processes that `run_on_every_core` trains in.
_MAX_LOCAL_PROCESSES = 4
_DEVICES = {"nccl": "cuda", "gloo": "cpu"}


def world_size() -> int:
    """Returns the number of processes that train together, which is 1 without a process group."""
    return distributed.get_world_size() if distributed.is_initialized() else 1


def rank() -> int:
    """Returns this process's rank, counted from 0."""
    return distributed.get_rank() if distributed.is_initialized() else 0


def is_main_process() -> bool:
    """Returns whether this is rank 0, the only process that writes files and prints."""
    return rank() == 0


def local_world_size() -> int:
    """Returns the number of training processes on this machine."""
    return int(os.environ.get("LOCAL_WORLD_SIZE", 1))


@contextmanager
def process_group(device: str) -> Iterator[None]:
    """Joins the process group for the length of the block, if `torchrun` started this process."""
    if not distributed.is_torchelastic_launched():
        yield
        return
    if device == "cuda":
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    distributed.init_process_group("nccl" if device == "cuda" else "gloo")
    try:
        yield
        # A process that exits straight after its last exchange can abort, and `torchrun` would
        # then end the main one before it has saved the model.
        distributed.barrier()
    finally:
        distributed.destroy_process_group()


def _run_as_rank(number: int, count: int, store: str, job: Callable[[], None]) -> None:
    """Runs `job` as rank `number` of `count` local processes, which meet at the file `store`."""
    os.environ.update(LOCAL_WORLD_SIZE=str(count), GLOO_SOCKET_IFNAME="lo")
    distributed.init_process_group("gloo", f"file://{store}", rank=number, world_size=count)
    try:
        job()
    finally:
        distributed.destroy_process_group()
        del os.environ["LOCAL_WORLD_SIZE"], os.environ["GLOO_SOCKET_IFNAME"]


def _run_spawned(index: int, *arguments: Any) -> None:
    """Runs a rank above 0. Whatever stops it also stops rank 0, which reports the error."""
    with suppress(SonarError, distributed.DistError, KeyboardInterrupt):
        _run_as_rank(index + 1, *arguments)


def run_on_every_core(job: Callable[[], None], batches: Sequence[int]) -> None:
    """Runs `job` as distributed training on this machine's cores.

    On small networks, processes are half as fast again as threads. The number of processes divides
    each of the batch sizes in `batches`. If a process group exists already, `job` runs in that.
    """
    most = min(cores(), _MAX_LOCAL_PROCESSES)
    count = max(n for n in range(1, most + 1) if math.gcd(*batches) % n == 0)
    if count == 1 or distributed.is_initialized():
        job()
        return
    with tempfile.TemporaryDirectory() as folder:
        arguments = count, f"{folder}/rendezvous", job
        spawned = torch.multiprocessing.spawn(_run_spawned, arguments, count - 1, join=False)
        try:
            _run_as_rank(0, *arguments)
        finally:
            for process in spawned.processes:
                process.terminate()
                process.join()


def batch_indices(batch: int) -> range:
    """Returns the indices that this process takes in a batch of this size.

    Raises `SonarError` if the processes cannot share the batch evenly.
    """
    if batch % world_size():
        raise SonarError(f"a batch of {batch} cannot be shared evenly by {world_size()} processes")
    return range(rank(), batch, world_size())


def shard(batch: Sequence[Any]) -> list[Any]:
    """Returns this process's rows of each tensor in a batch. Other items pass unchanged."""
    return [
        each[list(batch_indices(len(each)))] if isinstance(each, Tensor) else each for each in batch
    ]


def all_reduce_mean(tensors: Sequence[Tensor]) -> None:
    """Replaces each tensor, in place, by its mean over all processes, using one message."""
    if world_size() == 1:
        return
    flat = parameters_to_vector(each.contiguous() for each in tensors)
    distributed.all_reduce(flat)
    for each, total in zip(tensors, flat.split([each.numel() for each in tensors]), strict=True):
        each.copy_(total.view(each.shape) / world_size())


def agree(number: int, what: str) -> None:
    """Waits for every process, and raises `SonarError` in each if their numbers differ.

    `what` says in the error what the number stands for.
    """
    if world_size() > 1:
        extremes = torch.tensor([number, -number], device=_DEVICES[distributed.get_backend()])
        distributed.all_reduce(extremes, distributed.ReduceOp.MAX)
        if extremes.sum():
            raise SonarError(f"the processes differ on {what}")
