"""Reads an evenly spread sample of real pings, in bounded memory."""

import logging
from collections.abc import Callable, Sequence
from typing import TypeVar

from ..errors import SonarError
from ..recordings.formats import read_frames
from ..settings.options import GeometryOptions
from ..sonar import Ping

_log = logging.getLogger(__name__)
Kept = TypeVar("Kept")


def sample_pings(
    sources: Sequence[str],
    options: GeometryOptions,
    topic: str | None,
    most: int,
    keep: Callable[[Ping], Kept],
) -> list[Kept]:
    """Returns `keep(ping)` for at most `most` pings, spread evenly over all the sources.

    A frame that cannot be read is left out with a warning. Raises `SonarError` if none can be read.
    """
    kept: list[Kept] = []
    stride, count = 1, 0
    for source in sources:
        for frame in read_frames(source, options, topic):
            if frame.ping is None:
                _log.warning("%s: frame %s is left out: %s", source, frame.name, frame.error)
                continue
            if count % stride == 0:
                kept.append(keep(frame.ping))
            if len(kept) > 2 * most:
                kept, stride = kept[::2], 2 * stride
            count += 1
    if not kept:
        raise SonarError(f"{', '.join(sources)} has no frame that can be read")
    count = min(most, len(kept))
    return [kept[index * len(kept) // count] for index in range(count)]
