"""Many scenes at once, on every core."""

from __future__ import annotations

import multiprocessing
import signal
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from enum import IntEnum
from typing import Any

import cv2

from .simulator import SimulatedPing, Simulator

Finish = Callable[[int, SimulatedPing], Any]
_CHUNK = 4
_job: tuple[Simulator, tuple[int, ...], Finish]


class Stream(IntEnum):
    """The first number of a scene's seed. It keeps test scenes out of training."""

    TRAINING = 1
    MODEL_CARD = 2
    DATA_SET = 3


def _start(*job: Any) -> None:
    global _job
    _job = job
    cv2.setNumThreads(0)
    signal.signal(signal.SIGINT, signal.SIG_IGN)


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
    # Workers run only a little ahead, so that memory stays flat behind a slow reader.
    pending: deque[Future[list[Any]]] = deque()
    try:
        for chunk in chunks:
            pending.append(pool.submit(_render, chunk))
            if len(pending) > 3 * workers:
                yield from pending.popleft().result()
        for future in pending:
            yield from future.result()
    finally:
        pool.shutdown(cancel_futures=True)
