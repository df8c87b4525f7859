"""Names as people type them, and what to say of one that is not known."""

import difflib
import unicodedata
from collections.abc import Collection


def plain_name(name: str) -> str:
    """The form to compare: case, spacing, invisible marks and the coding of accents aside."""
    spaced = " ".join(unicodedata.normalize("NFC", name).split())
    return "".join(filter(str.isprintable, spaced)).casefold()


def nearest(name: object, known: Collection[str], likeness: float = 0.6) -> str | None:
    by_plain = {plain_name(each): each for each in known}
    found = difflib.get_close_matches(plain_name(str(name)), by_plain, 1, likeness)
    return by_plain[found[0]] if found else None


def unknown_name(kind: str, name: object, known: Collection[str]) -> str:
    meant = nearest(name, known)
    advice = f"did you mean {meant}?" if meant else f"choose from {', '.join(known)}"
    return f"there is no {kind} {name!r}: {advice}"
