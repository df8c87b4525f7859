"""Where the shipped models and recipes are."""

from __future__ import annotations

from pathlib import Path


def shipped(kind: str) -> Path:
    """The `models` or `config` folder: in a checkout, or in the prefix that holds this package."""
    package = Path(__file__).resolve().parent
    places = [package.parent, *(up / "share" / package.name for up in package.parents)]
    return next((place for place in places if (place / "package.xml").is_file()), package) / kind
