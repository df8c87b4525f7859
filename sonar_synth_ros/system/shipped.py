"""Finds the models, presets and recipes that ship with the package."""

from collections.abc import Mapping
from pathlib import Path

from ..errors import SonarError


def shipped(kind: str) -> Path:
    """Returns the shipped folder that `kind` names, which is "models" or "config".

    The folder lies in a checkout, or under `share` in the prefix that holds this package.
    """
    package = Path(__file__).resolve().parents[1]
    places = [package.parent, *(up / "share" / package.name for up in package.parents)]
    return next((place for place in places if (place / "package.xml").is_file()), package) / kind


def shipped_folders(card_name: str) -> dict[str, Path]:
    """Returns, by name, the shipped model folders that hold a model card with this file name."""
    cards = sorted(shipped("models").glob(f"*/{card_name}"))
    return {card.parent.name: card.parent for card in cards}


def shipped_settings(folder: str) -> dict[str, Path]:
    """Returns, by name, the YAML files in a folder of `config`."""
    return {path.stem: path for path in sorted(shipped("config").glob(f"{folder}/*.yaml"))}


def find_named(what: str, name: str | Path, known: Mapping[str, Path], card: str = "") -> Path:
    """Returns the shipped file or folder of this name, or else the user's own at this path.

    `known` holds the shipped paths by name. A shipped name wins over a path of that name; write
    ./NAME for the path. With `card`, the result is a folder that holds a file of that name. If
    nothing is found, it raises `SonarError`, in which `what` names the kind of thing.
    """
    path = known.get(str(name), Path(name).expanduser())
    if not (path / card).is_file():
        own = f"a folder with {card} from `sonar-synth train`" if card else "a YAML file"
        raise SonarError(
            f"there is no {what} {str(name)!r}: give a shipped name ({', '.join(known)}), or {own}"
        )
    return path
