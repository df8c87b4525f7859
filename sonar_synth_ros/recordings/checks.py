"""Applies the steps that every recording's frames go through, whatever their format."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

from ..errors import SonarError
from ..sonar import FanGeometry, Frame, UnknownLayout
from .recording import Recording

# The most frames that are held back until a later one shows the fan.
_MAX_WAITING = 32


def backfill_fan(frames: Iterator[Frame]) -> Iterator[Frame]:
    """Yields the frames in order, giving those of unknown layout the fan found in a later one.

    Frames too dim to show their fan are held back for a while, since together they may show it.
    """
    waiting: deque[Frame] = deque()
    try:
        for frame in frames:
            geometry = frame.ping and frame.ping.geometry
            is_unknown = isinstance(geometry, UnknownLayout)
            while waiting and (not is_unknown or len(waiting) >= _MAX_WAITING):
                ping = (early := waiting.popleft()).ping
                assert ping
                if isinstance(geometry, FanGeometry) and ping.image.shape == geometry.shape:
                    early = replace(early, ping=replace(ping, geometry=geometry))
                yield early
            if is_unknown:
                waiting.append(frame)
            else:
                yield frame
    except SonarError:
        yield from waiting
        raise
    yield from waiting


def with_notes(recording: Recording, frames: Iterator[Frame]) -> Iterator[Frame]:
    """Yields the frames with their indices set, and adds warnings to the recording.

    It warns of a read error, such as a truncated file, and of pings that hold no echo, which would
    pass for an empty seabed.
    """
    count = blank = 0
    try:
        for index, frame in enumerate(frames):
            if frame.ping:
                count, blank = count + 1, blank + frame.ping.is_blank
            yield replace(frame, index=index)
    except SonarError as error:
        recording.note(str(error))
    if blank:
        share = f"all {count}" if blank == count else f"{blank} of the {count}"
        recording.note(f"{share} pings hold no echo: every sample has the same value")
