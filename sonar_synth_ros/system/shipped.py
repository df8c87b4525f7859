"""Where the shipped models and recipes are."""

from collections.abc import Mapping
from pathlib import Path

from ..errors import SonarError


def shipped(kind: str) -> Path:
    """The `models` or `config` folder: in a checkout, or in the prefix that holds this package."""
    package = Path(__file__).resolve().parents[1]
    places = [package.parent, *(up / "share" / package.name for up in package.parents)]
    return next((place for place in places if (place / "package.xml").is_file()), package) / kind


def shipped_folders(card_name: str) -> dict[str, Path]:
    """Returns, by name, the shipped model folders that hold a card of this name."""
    cards = sorted(shipped("models").glob(f"*/{card_name}"))
    return {card.parent.name: card.parent for card in cards}


def shipped_settings(folder: str) -> dict[str, Path]:
    """Returns, by name, the YAML files in a folder of `config`."""
    return {path.stem: path for path in sorted(shipped("config").glob(f"{folder}/*.yaml"))}


def find_named(what: str, name: str | Path, known: Mapping[str, Path], card: str = "") -> Path:
    """Returns the shipped file or folder of this name, or else the user's own at this path.

    A shipped name wins over a path of that name; write ./NAME for the path. With `card`, a folder
    that holds such a file is wanted. `what` names the kind of thing in the error.
    """
    path = known.get(str(name), Path(name).expanduser())
    if not (path / card).is_file():
        own = f"a folder with {card} from `sonar-synth train`" if card else "a YAML file"
        raise SonarError(
            f"there is no {what} {str(name)!r}: give a shipped name ({', '.join(known)}), or {own}"
        )
    return path
