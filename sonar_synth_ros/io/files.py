"""Finding input files, and claiming output paths without overwriting."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from ..errors import SonarError
from ..names import plain_name


def _natural(path: Path) -> list[str | int]:
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", path.name)]


def files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """In the order a person would number them. Hidden files are passed over."""
    found = (
        path
        for path in (folder.iterdir() if folder.is_dir() else ())
        if path.suffix.lower() in suffixes and not path.name.startswith(".") and path.is_file()
    )
    return sorted(found, key=_natural)


def find_entry(folder: Path, name: str) -> Path:
    """`folder / name`, or what is there under that name in another case or coding of accents."""
    for part in Path(name).parts:
        if not (folder / part).exists() and folder.is_dir() and os.access(folder, os.R_OK):
            part = _spellings(folder, folder.stat().st_mtime_ns).get(plain_name(part), part)
        folder /= part
    return folder


@lru_cache(maxsize=16)
def _spellings(folder: Path, _changed: int) -> dict[str, str]:
    return {plain_name(name): name for name in os.listdir(folder)}


def check_unused(path: Path) -> None:
    """An empty file or folder counts as unused."""
    if any(path.iterdir()) if path.is_dir() else path.is_file() and path.stat().st_size:
        raise SonarError(f"{path} already exists and is not empty: remove it or choose another")


def check_new_folder(path: Path) -> None:
    check_unused(path)
    nearest = next(each for each in (path, *path.absolute().parents) if each.exists())
    if not nearest.is_dir():
        raise SonarError(f"{nearest} is a file, where a folder is needed: choose another path")


def new_folder(path: Path) -> Path:
    check_new_folder(path)
    path.mkdir(parents=True, exist_ok=True)
    return path


def free_name(folder: Path, stem: str, suffix: str) -> Path:
    """The first of STEM, STEM-2 and so on that is not taken."""
    numbers = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    paths = (folder / f"{stem}{number}{suffix}" for number in numbers)
    return next(path for path in paths if not path.exists())


@contextmanager
def staged(path: Path, suffix: str = "") -> Iterator[Path]:
    """Where to write a new file or folder, which takes its real name only once it is finished."""
    check_unused(path)
    if path.is_char_device() or path.is_fifo():
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f"{path.name}.{os.getpid()}.partial{suffix}")
    check_unused(unfinished)
    yield unfinished
    if unfinished.exists():
        check_unused(path)
        unfinished.replace(path)
