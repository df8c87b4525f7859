"""Writes outputs on a background thread, while the network runs."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

from ..sonar import Result
from ..sonar.result import Sink

# The most results that may wait to be written before the caller blocks.
_MAX_PENDING = 4


@contextmanager
def in_background(sink: Sink) -> Iterator[Sink]:
    """Yields a sink that passes results to `sink` on another thread, in order.

    An error in `sink` is raised by a later call, or on exit.
    """
    pending: deque[Future[object]] = deque()

    def submit(result: Result) -> None:
        pending.append(thread.submit(sink, result))
        if len(pending) > _MAX_PENDING:
            pending.popleft().result()

    with ThreadPoolExecutor(1) as thread:
        yield submit
        for each in pending:
            each.result()
