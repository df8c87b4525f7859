"""Finding input files, and claiming output paths without overwriting."""

import os
import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache
from pathlib import Path

from .names import plain_name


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


def unique_stems(paths: Sequence[Path]) -> dict[Path, str]:
    """Returns each file's stem, or its whole name where another file has the same stem."""
    counts = Counter(path.stem for path in paths)
    return {path: path.stem if counts[path.stem] == 1 else path.name for path in paths}
