"""Writes files so that none is overwritten by mistake, and none is left half written."""

import io
import itertools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import SonarError


def check_unused(path: Path) -> None:
    """Raises `SonarError` if `path` is a file or folder that is not empty."""
    if any(path.iterdir()) if path.is_dir() else path.is_file() and path.stat().st_size:
        raise SonarError(f"{path} already exists and is not empty: remove it or choose another")


def check_new_folder(path: Path) -> None:
    """Raises `SonarError` if `path` is in use, or if a file stands where a folder is needed."""
    check_unused(path)
    nearest = next(each for each in (path, *path.absolute().parents) if each.exists())
    if not nearest.is_dir():
        raise SonarError(f"{nearest} is a file, where a folder is needed: choose another path")


def new_folder(path: Path) -> Path:
    """Creates a folder that passes `check_new_folder`, with its parents, and returns its path."""
    check_new_folder(path)
    path.mkdir(parents=True, exist_ok=True)
    return path


def free_name(folder: Path, stem: str, suffix: str) -> Path:
    """Returns the first free path in `folder` among STEM, STEM-2 and so on, with this suffix."""
    numbers = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    paths = (folder / f"{stem}{number}{suffix}" for number in numbers)
    return next(path for path in paths if not path.exists())


@contextmanager
def staged(path: Path, suffix: str = "", *, overwrite: bool = False) -> Iterator[Path]:
    """Yields a temporary path for a file or folder, which becomes `path` once it is finished.

    `path` must be unused unless `overwrite` is set. `suffix` ends the temporary name, for libraries
    that choose a format by it. A pipe or a device is written directly.
    """
    if path.is_char_device() or path.is_fifo():
        yield path
        return
    path = path.resolve()
    # A file that is written again and again reuses the name that a killed run left behind.
    process = "" if overwrite else f".{os.getpid()}"
    unfinished = path.with_name(f"{path.name}{process}.partial{suffix}")
    for each in () if overwrite else (path, unfinished):
        check_unused(each)
    path.parent.mkdir(parents=True, exist_ok=True)
    yield unfinished
    if unfinished.exists():
        if not overwrite:
            check_unused(path)
        unfinished.replace(path)


def write_atomic(path: Path, data: bytes) -> None:
    """Replaces a file atomically.

    If the write fails, as on a full disk, it raises `SonarError`. The old file is then unchanged,
    and no temporary one is left.
    """
    with staged(path, overwrite=True) as unfinished:
        try:
            with unfinished.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            unfinished.unlink(missing_ok=True)
            raise SonarError(f"{path} could not be written: {error.strerror}") from None


def write_yaml(path: Path, values: Any) -> None:
    """Writes values atomically as block-style YAML, with keys in their given order."""
    from ruamel.yaml import YAML

    writer = YAML(typ="safe", pure=True)
    writer.representer.sort_base_mapping_type_on_output = False
    writer.default_flow_style = False
    writer.dump(values, text := io.BytesIO())
    write_atomic(path, text.getvalue())
