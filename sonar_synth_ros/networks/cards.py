"""The card that describes a model folder."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..documents import read_json
from ..errors import SonarError
from ..resources import shipped

WEIGHTS = "weights.safetensors"


def shipped_folders(card_name: str) -> dict[str, Path]:
    cards = sorted(shipped("models").glob(f"*/{card_name}"))
    return {card.parent.name: card.parent for card in cards}


@contextmanager
def reading_card(path: Path, newest_format: int) -> Iterator[dict[str, Any]]:
    """A missing or mistyped field, also in the caller's block, is reported as damage."""
    try:
        card = read_json(path)
        if card["format"] > newest_format:
            raise SonarError(
                f"{path.parent} has model format {card['format']}: upgrade the package"
            )
        yield card
    except (ValueError, KeyError, TypeError) as error:
        raise SonarError(f"{path} is damaged: {error!r}") from None


def write_card(path: Path, model: Any, number: int, expected_input: dict[str, str]) -> None:
    """`model` is a dataclass. The card marks a finished run, so appears whole or not at all."""
    described = {name: value for name, value in asdict(model).items() if name != "folder"}
    partial = path.with_suffix(".partial")
    card = {"format": number, "input": expected_input, **described}
    partial.write_text(json.dumps(card, indent=2) + "\n")
    partial.replace(path)
