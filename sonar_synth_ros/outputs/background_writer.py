"""Writing on a thread of its own, while the network runs."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

from ..sonar import Result
from ..sonar.result import Sink

_DEPTH = 4


@contextmanager
def in_background(sink: Sink) -> Iterator[Sink]:
    """The order is kept. A failure is raised at a later call, or at the end."""
    pending: deque[Future[object]] = deque()

    def submit(result: Result) -> None:
        pending.append(thread.submit(sink, result))
        if len(pending) > _DEPTH:
            pending.popleft().result()

    with ThreadPoolExecutor(1) as thread:
        yield submit
        for each in pending:
            each.result()
