"""Sizes thread pools, maps work over them in order, and tunes the memory allocator."""

import ctypes
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from typing import TypeVar

Item = TypeVar("Item")
Output = TypeVar("Output")
_USUAL_THREADS = 4
# These are glibc's numbers for the parameters of `mallopt`.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def cores() -> int:
    """Returns the number of cores that this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_count(limit: int = 0) -> int:
    """Returns the number of threads to use: one a core, up to `limit` or, if that is 0, four."""
    return min(cores(), limit or _USUAL_THREADS)


def keep_freed_memory() -> None:
    """Makes glibc keep freed memory for reuse.

    By default it hands each freed picture back to the kernel, and the next one causes page faults
    afresh. The setting affects the whole process, so only this package's own programs call this.
    """
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, 2**25)
        mallopt(_M_TRIM_THRESHOLD, 2**28)


def ordered_map(
    pool: Executor, function: Callable[[Item], Output], items: Iterable[Item], ahead: int
) -> Iterator[Output]:
    """Yields `function(item)` for each item in order, and then shuts the pool down.

    Unlike `pool.map`, it runs at most `ahead` items ahead of the caller, so memory stays flat.
    """
    pending: deque[Future[Output]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
