"""The frames of whatever a verb is given to read."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..errors import SonarError
from ..options import GeometryOptions
from ..sonar import Ping, PingBuilder
from .pictures import list_pictures, read_picture


@dataclass(frozen=True, eq=False)
class Frame:
    name: str | int
    """The file's name, or the index in a recording."""
    stem: str
    """A name for files made from it, which no other frame of the source has."""
    ping: Ping | None
    error: str | None = None
    """Why there is no ping."""


def read_frames(
    source: Path, options: GeometryOptions, topic: str | None = None
) -> Iterator[Frame]:
    """In order. A source that cannot be opened raises at once; a bad frame does not."""
    pictures, build = list_pictures(source), PingBuilder(options)
    stems = Counter(picture.stem for picture in pictures)

    def frame(picture: Path) -> Frame:
        stem = picture.stem if stems[picture.stem] == 1 else picture.name
        try:
            return Frame(picture.name, stem, build(read_picture(picture)))
        except (SonarError, OSError) as error:
            return Frame(picture.name, stem, None, str(error).removeprefix(f"{picture}: "))

    return map(frame, pictures)
