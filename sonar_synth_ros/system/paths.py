"""Finds input files, and gives them unique names."""

import os
import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache
from pathlib import Path

from .names import normalised_name


def _natural(path: Path) -> list[str | int]:
    """Returns a sort key that compares the numbers in a file's name by value."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", path.name)]


def files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """Returns a folder's files that have one of these lower-case suffixes, in natural order.

    In that order, 2.png precedes 10.png. Hidden files are skipped, and a missing folder is empty.
    """
    entries = folder.iterdir() if folder.is_dir() else ()
    visible = (path for path in entries if not path.name.startswith("."))
    found = (path for path in visible if path.suffix.lower() in suffixes and path.is_file())
    return sorted(found, key=_natural)


def find_entry(folder: Path, name: str) -> Path:
    """Returns `folder / name`, or the entry that has the same `normalised_name`.

    This finds a file that is named in another case, or with another encoding of accents.
    """
    for part in Path(name).parts:
        if not (folder / part).exists() and folder.is_dir() and os.access(folder, os.R_OK):
            part = _spellings(folder, folder.stat().st_mtime_ns).get(normalised_name(part), part)
        folder /= part
    return folder


@lru_cache(maxsize=16)
def _spellings(folder: Path, _changed: int) -> dict[str, str]:
    """Returns a folder's entries by plain name. `_changed`, its mtime, expires the cache."""
    return {normalised_name(name): name for name in os.listdir(folder)}


def unique_stems(paths: Sequence[Path]) -> dict[Path, str]:
    """Returns each file's stem, or its whole name where another file has the same stem."""
    counts = Counter(path.stem for path in paths)
    return {path: path.stem if counts[path.stem] == 1 else path.name for path in paths}
