"""Many scenes at once, on every core."""

from __future__ import annotations

import multiprocessing
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any

import cv2

from ..parallel import cores
from .simulator import SimulatedPing, Simulator

Finish = Callable[[int, SimulatedPing], Any]
# Keeps these scenes apart from those of training, whatever the seed.
_STREAM = 3
_job: tuple[Simulator, int, Finish]


def _start(*job: Any) -> None:
    global _job
    _job = job
    cv2.setNumThreads(0)
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _render(index: int) -> Any:
    simulator, seed, finish = _job
    return finish(index, simulator.ping([_STREAM, seed, index]))


@contextmanager
def scene_pool(
    simulator: Simulator, seed: int, finish: Finish
) -> Iterator[Callable[[range], Iterator[Any]]]:
    """Maps scene numbers to what `finish` makes of each, in order and whatever the core count."""
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(cores(), context, _start, (simulator, seed, finish))
    try:
        yield lambda indices: pool.map(_render, indices, chunksize=4)
    finally:
        pool.shutdown(cancel_futures=True)
