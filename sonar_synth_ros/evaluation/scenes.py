"""Reads which scene each frame shows, since frames of one scene are not independent samples."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath

from ..errors import SonarError
from ..system.names import normalised_name
from ..system.reading import read_text

_SEPARATORS = ",;\t"
# The header must be within this many lines of the top.
_MAX_LINES_ABOVE = 20


def _rows(path: Path) -> Iterator[dict[str, str]]:
    """Returns the table's rows under its header, which may have a title above it."""
    lines = read_text(path).splitlines(keepends=True)
    for start in range(min(len(lines), _MAX_LINES_ABOVE)):
        for separator in _SEPARATORS:
            rows = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
            header = list(map(normalised_name, next(rows)))
            if {"file", "scene"} <= set(header):
                return (dict(zip(header, map(normalised_name, row), strict=False)) for row in rows)
    raise SonarError(f"{path} needs a header with the columns file and scene")


def read_scenes(path: Path, pictures: Sequence[Path]) -> list[str]:
    """Returns each picture's scene, from a CSV file that has the columns `file` and `scene`.

    Pictures are matched by file name alone. It raises `SonarError` if the table cannot be read, or
    if it gives a picture no scene or several.
    """
    scenes: dict[str, set[str]] = {}
    try:
        for row in _rows(path):
            if row.get("file") and row.get("scene"):
                scenes.setdefault(PureWindowsPath(row["file"]).name, set()).add(row["scene"])
    except csv.Error as error:
        raise SonarError(f"{path} is not a table: {error}") from None
    found = [scenes.get(normalised_name(picture.name), set()) for picture in pictures]
    for picture, names in zip(pictures, found, strict=True):
        if len(names) != 1:
            problem = "several scenes" if names else "no scene"
            raise SonarError(f"{path} gives {problem} for {picture.name}")
    return [min(names) for names in found]
