"""Reads picture files as frames. An animation or a multi-page TIFF holds several."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageSequence

from ..errors import SonarError
from ..settings.options import GeometryOptions
from ..sonar import Frame, Ping, PingBuilder
from ..sonar.colour import to_grey
from ..sonar.pictures import PICTURE_SUFFIXES, decode_picture
from ..sonar.ping import check_size
from ..system.paths import unique_stems
from ..system.reading import MAX_DATA, read_bytes
from .binary import CutShort
from .recording import Reader, nanoseconds

_STACK_SUFFIXES = ".gif", ".tif", ".tiff", ".png", ".webp"
_NUMERIC_MODES = "L", "I", "F", "I;16", "I;16L", "I;16B"
# TIFF's NewSubfileType tag, and its bit that marks a thumbnail.
_SUBFILE_TYPE, _IS_THUMBNAIL = 254, 1
_ERRORS = OSError, ValueError, EOFError, SyntaxError, TypeError, Image.DecompressionBombError


def _is_thumbnail(page: Image.Image) -> bool:
    return bool(getattr(page, "tag_v2", {}).get(_SUBFILE_TYPE, 0) & _IS_THUMBNAIL)


def _is_stack(path: Path) -> bool:
    """Returns whether the file is an animation or a multi-page TIFF."""
    if path.suffix.lower() not in _STACK_SUFFIXES:
        return False
    try:
        with Image.open(path) as picture:
            return bool(getattr(picture, "is_animated", False))
    except _ERRORS:  # The cause is reported when the file is read as a single picture.
        return False


def _read_stack(path: Path) -> Iterator[tuple[np.ndarray, float | None]]:
    """Yields each frame as one channel, with its time in seconds if the file is an animation."""
    seconds = 0.0
    try:
        with Image.open(path) as picture:
            for page in ImageSequence.Iterator(picture):
                if _is_thumbnail(page):
                    continue
                check_size(page.height, page.width)
                pixels = np.array(page if page.mode in _NUMERIC_MODES else page.convert("RGB"))
                pixels = pixels.astype(pixels.dtype.newbyteorder("="))
                duration = page.info.get("duration")
                yield to_grey(pixels, "rgb"), seconds if duration else None
                seconds += (duration or 0) / 1000
    except _ERRORS:
        raise CutShort(path) from None


def named_frames(
    path: Path, stem: str, arrays: Iterator[np.ndarray], build: PingBuilder
) -> Iterator[Frame]:
    """Yields a frame for each array of a file that is one of several in a folder.

    Frames are named after the file, with `#1`, `#2` and so on after the first. `stem` is the base
    of their output files' names. A read error becomes a last frame with no ping.
    """
    try:
        for index, array in enumerate(arrays):
            suffix = f"#{index}" if index else ""
            yield Frame.read(path.name + suffix, partial(build, array), stem + suffix)
    except SonarError as error:
        yield Frame(None, name=path.name, stem=stem, error=str(error).removeprefix(f"{path} "))


def read_pictures(pictures: list[Path], options: GeometryOptions) -> Iterator[Frame]:
    """Yields the frames of these picture files in order, each named after its file."""
    build = PingBuilder(options)

    def decode(picture: Path) -> Ping:
        return build(decode_picture(read_bytes(picture, MAX_DATA)))

    for picture, stem in unique_stems(pictures).items():
        if _is_stack(picture):
            pages = (page for page, _ in _read_stack(picture))
            yield from named_frames(picture, stem, pages, build)
        else:
            yield Frame.read(picture.name, partial(decode, picture), stem)


def _read(path: Path, options: GeometryOptions, _stream: str | None) -> Iterator[Frame]:
    if not _is_stack(path):
        yield from read_pictures([path], options)
        return
    build = PingBuilder(options)
    for index, (array, seconds) in enumerate(_read_stack(path)):
        yield Frame.read(index, partial(build, array), stamp=nanoseconds(seconds))


READER = Reader(PICTURE_SUFFIXES, _read)
