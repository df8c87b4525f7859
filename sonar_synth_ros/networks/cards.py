"""The card that describes a model folder, in today's format or an earlier one."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..errors import SonarError
from ..system.reading import read_json
from ..system.writing import write_whole

FORMAT = 2
"""Of detectors and styles. Raise it with every change to a card or to the weights' names."""
WEIGHTS = "weights.safetensors"
_ADDED_SINCE_FORMAT_1: dict[str, dict[str, Any]] = {
    "model.json": {
        "sizes": {},
        "averaged_close_ups": False,
        "sure_scores": {},
        "has_objectness": False,
    },
    "style.json": {"strength": 1.0},
}


def _upgraded(name: str, card: dict[str, Any]) -> dict[str, Any]:
    """Gives a card of format 1 the keys of today's. Those that 0.2.0 added may be there already."""
    return _ADDED_SINCE_FORMAT_1[name] | card if card["format"] == 1 else card


@contextmanager
def reading_card(path: Path) -> Iterator[dict[str, Any]]:
    """A missing or mistyped field, also in the caller's block, is reported as damage."""
    try:
        card = read_json(path)
        if card["format"] > FORMAT:
            raise SonarError(
                f"{path.parent} has model format {card['format']}: upgrade the package"
            )
        yield _upgraded(path.name, card)
    except (ValueError, KeyError, TypeError) as error:
        raise SonarError(f"{path} is damaged: {error!r}") from None


def write_card(path: Path, model: Any, expected_input: dict[str, str]) -> None:
    """`model` is a dataclass. The card marks a finished run, so appears whole or not at all."""
    described = {name: value for name, value in asdict(model).items() if name != "folder"}
    card = {"format": FORMAT, "input": expected_input, **described}
    write_whole(path, (json.dumps(card, indent=2) + "\n").encode())
