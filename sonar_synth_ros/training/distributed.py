"""Processes that train together, as under `torchrun`. Each takes its share of every batch."""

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

_MOST_LOCAL = 4
_DEVICES = {"nccl": "cuda", "gloo": "cpu"}


def world_size() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def is_main_process() -> bool:
    """Only the first process writes files and prints."""
    return rank() == 0


def local_world_size() -> int:
    return int(os.environ.get("LOCAL_WORLD_SIZE", 1))


@contextmanager
def process_group(device: str) -> Iterator[None]:
    if not distributed.is_torchelastic_launched():
        yield
        return
    if device == "cuda":
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    distributed.init_process_group("nccl" if device == "cuda" else "gloo")
    try:
        yield
    finally:
        distributed.destroy_process_group()


def _member(number: int, count: int, meeting: str, job: Callable[[], None]) -> None:
    os.environ.update(LOCAL_WORLD_SIZE=str(count), GLOO_SOCKET_IFNAME="lo")
    distributed.init_process_group("gloo", f"file://{meeting}", rank=number, world_size=count)
    try:
        job()
    finally:
        distributed.destroy_process_group()
        del os.environ["LOCAL_WORLD_SIZE"], os.environ["GLOO_SOCKET_IFNAME"]


def _follow(index: int, *joining: Any) -> None:
    """Whatever stops a follower stops the first process too, which reports it."""
    with suppress(SonarError, distributed.DistError, KeyboardInterrupt):
        _member(index + 1, *joining)


def run_on_every_core(job: Callable[[], None], batches: Sequence[int]) -> None:
    """As a team, unless there is one. On small networks, processes beat threads by half."""
    count = max(n for n in range(1, min(cores(), _MOST_LOCAL) + 1) if math.gcd(*batches) % n == 0)
    if count == 1 or distributed.is_initialized():
        job()
        return
    with tempfile.TemporaryDirectory() as folder:
        joining = count, f"{folder}/meeting", job
        followers = torch.multiprocessing.spawn(_follow, joining, count - 1, join=False)
        try:
            _member(0, *joining)
        finally:
            for process in followers.processes:
                process.terminate()
                process.join()


def batch_indices(batch: int) -> range:
    """This process's places in a batch."""
    if batch % world_size():
        raise SonarError(f"a batch of {batch} cannot be shared evenly by {world_size()} processes")
    return range(rank(), batch, world_size())


def shard(batch: Sequence[Any]) -> list[Any]:
    return [
        each[list(batch_indices(len(each)))] if isinstance(each, Tensor) else each for each in batch
    ]


def all_reduce_mean(tensors: Sequence[Tensor]) -> None:
    """In place, as one message."""
    if world_size() == 1:
        return
    flat = parameters_to_vector(each.contiguous() for each in tensors)
    distributed.all_reduce(flat)
    for each, total in zip(tensors, flat.split([each.numel() for each in tensors]), strict=True):
        each.copy_(total.view(each.shape) / world_size())


def agree(number: int, what: str) -> None:
    """Waits for every process, and fails in each if their numbers differ."""
    if world_size() > 1:
        ends = torch.tensor([number, -number], device=_DEVICES[distributed.get_backend()])
        distributed.all_reduce(ends, distributed.ReduceOp.MAX)
        if ends.sum():
            raise SonarError(f"the processes differ on {what}")
