"""Picture files that hold several frames: animations and multi-page TIFF."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageSequence

from ..sonar.colour import to_grey
from ..sonar.ping import check_size
from .binary import CutShort

_SUFFIXES = ".gif", ".tif", ".tiff", ".png", ".webp"
_NUMERIC_MODES = "L", "I", "F", "I;16", "I;16L", "I;16B"
_SUBFILE_TYPE, _IS_THUMBNAIL = 254, 1
_FAULTS = OSError, ValueError, EOFError, SyntaxError, TypeError, Image.DecompressionBombError


def _is_thumbnail(page: Image.Image) -> bool:
    return bool(getattr(page, "tag_v2", {}).get(_SUBFILE_TYPE, 0) & _IS_THUMBNAIL)


def is_stack(path: Path) -> bool:
    if path.suffix.lower() not in _SUFFIXES:
        return False
    try:
        with Image.open(path) as picture:
            return bool(getattr(picture, "is_animated", False))
    except _FAULTS:  # Reading it as one picture names the cause.
        return False


def read_stack(path: Path) -> Iterator[tuple[np.ndarray, float | None]]:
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
    except _FAULTS:
        raise CutShort(path) from None
