"""Many scenes at once, on every core."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from enum import IntEnum
from typing import Any

import cv2
from threadpoolctl import threadpool_limits

from ..system.parallel import in_order, keep_freed_memory
from .simulator import SimulatedPing, Simulator

Finish = Callable[[int, SimulatedPing], Any]
_CHUNK = 4
_job: tuple[Simulator, tuple[int, ...], Finish]


class Stream(IntEnum):
    """The first number of a scene's seed. It keeps test scenes out of training."""

    TRAINING = 1
    MODEL_CARD = 2
    DATA_SET = 3


def work_alone(*_: object) -> None:
    """Sets up a process that has one core to itself. Each of these makes simulation much faster."""
    cv2.setNumThreads(0)
    threadpool_limits(1, "blas")
    keep_freed_memory()


def _end_with_parent() -> None:
    """A worker would otherwise wait for ever once its parent is killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _start(*job: Any) -> None:
    global _job
    _job = job
    work_alone()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _render(indices: range, *job: Any) -> list[Any]:
    simulator, seed, finish = job or _job
    return [finish(index, simulator.ping([*seed, index])) for index in indices]


def _unchanged(_index: int, frame: SimulatedPing) -> SimulatedPing:
    return frame


def simulated_pings(
    simulator: Simulator,
    seed: tuple[int, ...],
    count: int,
    workers: int,
    finish: Finish = _unchanged,
) -> Iterator[Any]:
    """What `finish` makes of each scene, in order, and the same for any number of workers."""
    chunks = (range(first, min(first + _CHUNK, count)) for first in range(0, count, _CHUNK))
    if workers <= 1:
        yield from (each for chunk in chunks for each in _render(chunk, simulator, seed, finish))
        return
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(workers, context, _start, (simulator, seed, finish))
    for made in in_order(pool, _render, chunks, 3 * workers):
        yield from made
