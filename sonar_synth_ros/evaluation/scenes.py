"""Which scene each frame shows, since neighbouring frames are no independent samples."""

from __future__ import annotations

import csv
from collections.abc import Sequence
from pathlib import Path

from ..errors import SonarError


def read_scenes(path: Path, pictures: Sequence[Path]) -> list[str]:
    try:
        rows = csv.DictReader(path.read_text("utf-8-sig").splitlines())
        scene_of = {row["file"]: row["scene"] for row in rows}
        return [scene_of[picture.name] for picture in pictures]
    except (KeyError, UnicodeError) as error:
        raise SonarError(
            f"{path} needs columns file and scene, and a row for each frame: {error} is missing"
        ) from None
