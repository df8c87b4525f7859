"""Reads NumPy files one frame at a time, without unpickling anything."""

import math
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from ..errors import SonarError
from ..settings.options import GeometryOptions
from ..sonar import Frame, PingBuilder
from ..sonar.colour import to_grey
from ..sonar.ping import MIN_SIDE, check_size
from .binary import MAX_RECORD, CutShort
from .recording import Reader

_ERRORS = (
    *(ValueError, TypeError, SyntaxError, tokenize.TokenError, EOFError, OSError),
    *(zipfile.BadZipFile, zlib.error, NotImplementedError, RuntimeError),
)

Shape = tuple[int, ...]


def _header(file: IO[bytes]) -> tuple[Shape, bool, np.dtype]:
    """Reads an array's shape, whether it is column-major, and its sample type."""
    is_version_1 = npy.read_magic(file) == (1, 0)
    return npy.read_array_header_1_0(file) if is_version_1 else npy.read_array_header_2_0(file)


def _frame_shape(shape: Shape, dtype: np.dtype) -> Shape | None:
    """Returns the shape of one frame, or None if the array does not hold frames.

    A frame is the last axes: height and width, and then channels if there are up to four.
    """
    frame = shape[-3:] if len(shape) > 2 and 1 <= shape[-1] <= 4 else shape[-2:]
    fits = len(frame) > 1 and min(frame[:2]) >= MIN_SIDE and min(shape) > 0
    return frame if fits and dtype.kind in "uif" and dtype.itemsize <= 8 else None


def _frames(file: IO[bytes], path: Path) -> Iterator[np.ndarray]:
    shape, column_major, dtype = _header(file)
    if (frame := _frame_shape(shape, dtype)) is None:
        raise SonarError(f"{path} holds {dtype} {shape}, not one or more frames of numbers")
    check_size(*frame[:2])
    # A column-major stack has its frames interleaved, so it is read whole.
    block = shape if column_major else frame
    size = math.prod(block) * dtype.itemsize
    if size > MAX_RECORD:
        raise SonarError(f"{path} is too large to read at once: save it in C order, or smaller")
    for _ in range(math.prod(shape) // math.prod(block)):
        if len(data := file.read(size)) < size:
            raise CutShort(path)
        array = np.frombuffer(data, dtype).reshape(block, order="F" if column_major else "C")
        for pixels in array.reshape(-1, *frame):
            yield to_grey(np.ascontiguousarray(pixels, dtype.newbyteorder("=")), "rgb")


def _chosen_arrays(archive: zipfile.ZipFile, path: Path, key: str | None) -> list[str]:
    """Returns the arrays to read: `key`, or the only stack of frames, or all the single frames."""
    is_stack = {}
    for name in (name for name in archive.namelist() if name.endswith(".npy")):
        with archive.open(name) as file:
            shape, _, dtype = _header(file)
        if frame := _frame_shape(shape, dtype):
            is_stack[name.removesuffix(".npy")] = frame != shape
    if not is_stack:
        raise SonarError(f"{path} holds no array of frames")
    if key in is_stack or (key is None and (len(is_stack) == 1 or not any(is_stack.values()))):
        return [key] if key else list(is_stack)
    raise SonarError(f"choose an array of {path} with --topic: {', '.join(is_stack)}")


def read_arrays(path: Path, key: str | None = None) -> Iterator[np.ndarray]:
    """Yields each frame of a `.npy` or `.npz` file as a (height, width) array.

    `key` names an array in a `.npz` file. It raises `SonarError` if the file is damaged, holds no
    frames, or needs a key.
    """
    with path.open("rb") as file:
        try:
            if path.suffix.lower() != ".npz":
                yield from _frames(file, path)
                return
            archive = zipfile.ZipFile(file)
            for name in _chosen_arrays(archive, path, key):
                with archive.open(f"{name}.npy") as member:
                    yield from _frames(member, path)
        except _ERRORS:
            raise SonarError(f"{path} is damaged, or is not a NumPy file") from None


def _read(path: Path, options: GeometryOptions, key: str | None) -> Iterator[Frame]:
    build = PingBuilder(options)
    for index, array in enumerate(read_arrays(path, key)):
        yield Frame.read(index, partial(build, array))


READER = Reader((".npy", ".npz"), _read)
