"""Compares names as people type them, and words the error for a name that is not known."""

import difflib
import unicodedata
from collections.abc import Collection


def normalised_name(name: str) -> str:
    """Returns a name in the form in which names are compared.

    That form ignores case, extra spaces, invisible characters and the encoding of accents.
    """
    spaced = " ".join(unicodedata.normalize("NFC", name).split())
    return "".join(filter(str.isprintable, spaced)).casefold()


def nearest(name: object, known: Collection[str], likeness: float = 0.6) -> str | None:
    """Returns the known name most like `name`, or None if none reaches `likeness` (0 to 1)."""
    by_plain = {normalised_name(each): each for each in known}
    found = difflib.get_close_matches(normalised_name(str(name)), by_plain, 1, likeness)
    return by_plain[found[0]] if found else None


def unknown_name(kind: str, name: object, known: Collection[str]) -> str:
    """Returns the error message for an unknown name of this `kind`, such as "option".

    The message suggests the nearest known name, or else lists them all.
    """
    meant = nearest(name, known)
    advice = f"did you mean {meant}?" if meant else f"choose from {', '.join(known)}"
    return f"there is no {kind} {name!r}: {advice}"
