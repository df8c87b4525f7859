"""Reads and writes the JSON card that describes a model folder, and upgrades older cards."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..errors import SonarError
from ..system.reading import read_json
from ..system.writing import write_atomic

FORMAT = 2
"""The format of detectors and styles. Raise it whenever a card or a weight's name changes."""
WEIGHTS = "weights.safetensors"
# By the card's file name, the values of the keys that a card of format 1 may lack.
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
    """Adds the missing keys to a card of format 1. One from 0.2.0 may have some of them already."""
    return _ADDED_SINCE_FORMAT_1[name] | card if card["format"] == 1 else card


@contextmanager
def reading_card(path: Path) -> Iterator[dict[str, Any]]:
    """Reads a card, and yields it in the current format.

    It raises `SonarError` if the card's format is too new. A missing or mistyped field, also in the
    caller's block, is raised as a `SonarError` that says that the card is damaged.
    """
    try:
        card = read_json(path)
        if card["format"] > FORMAT:
            problem = f"{path.parent} has model format {card['format']}"
            raise SonarError(f"{problem}: upgrade the package")
        yield _upgraded(path.name, card)
    except (ValueError, KeyError, TypeError) as error:
        raise SonarError(f"{path} is damaged: {error!r}") from None


def write_card(path: Path, model: Any, expected_input: dict[str, str]) -> None:
    """Writes the fields of `model`, a dataclass, and a description of its input as a card.

    The card marks a finished training run, so it is written atomically.
    """
    described = {name: value for name, value in asdict(model).items() if name != "folder"}
    card = {"format": FORMAT, "input": expected_input, **described}
    write_atomic(path, (json.dumps(card, indent=2) + "\n").encode())
