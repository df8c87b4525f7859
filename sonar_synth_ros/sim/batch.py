"""Simulates many scenes in parallel worker processes."""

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

from ..system.parallel import keep_freed_memory, ordered_map
from .simulator import SimulatedPing, Simulator

Finish = Callable[[int, SimulatedPing], Any]
"""Takes a scene's index and ping, and runs in the worker process that simulated it."""
# The number of scenes that a worker gets at a time.
_CHUNK = 4
_job: tuple[Simulator, tuple[int, ...], Finish]


class Stream(IntEnum):
    """The first number of a scene's seed, which keeps test scenes apart from training scenes."""

    TRAINING = 1
    MODEL_CARD = 2
    DATA_SET = 3


def use_one_thread(*_: object) -> None:
    """Sets up a process that has one core to itself. Each step makes simulation much faster."""
    cv2.setNumThreads(0)
    threadpool_limits(1, "blas")
    keep_freed_memory()


def _end_with_parent() -> None:
    """Ends this worker when its parent is killed, since it would otherwise wait for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _start_worker(*job: Any) -> None:
    global _job
    _job = job
    use_one_thread()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _render(indices: range, *job: Any) -> list[Any]:
    """Simulates these scenes. A worker process gets no `job`, and uses the one it started with."""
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
    """Yields the pings of `count` scenes in order, or what `finish` returns for each.

    A scene's seed is `seed` followed by its index, so the results are the same for any number of
    `workers`. With more than one worker, `finish` must be picklable.
    """
    chunks = (range(first, min(first + _CHUNK, count)) for first in range(0, count, _CHUNK))
    if workers <= 1:
        yield from (each for chunk in chunks for each in _render(chunk, simulator, seed, finish))
        return
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(workers, context, _start_worker, (simulator, seed, finish))
    for results in ordered_map(pool, _render, chunks, 3 * workers):
        yield from results
