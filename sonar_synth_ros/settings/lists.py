"""Parses lists as they are typed in a flag or a parameter, with commas between the items."""

import math

from ..errors import SonarError


def parse_numbers(text: str | None) -> list[float]:
    """Returns the numbers in a list, or an empty list unless every item is a finite number.

    Commas or spaces separate the items, and the list may be in brackets.
    """
    try:
        numbers = [float(word) for word in (text or "").strip("[] ").replace(",", " ").split()]
    except ValueError:
        return []
    return numbers if all(map(math.isfinite, numbers)) else []


def parse_words(text: str | None) -> list[str]:
    """Returns the items of a comma-separated list, without any brackets and quotes."""
    words = (word.strip(" '\"") for word in (text or "").strip("[] ").split(","))
    return [word for word in words if word]


def parse_scores(text: str | None) -> dict[str, float]:
    """Returns the scores by class of a comma-separated list of CLASS=SCORE.

    Raises `SonarError` if an item has another form, or its score is not from 0 to 1.
    """
    scores = {}
    for pair in parse_words(text):
        name, _, number = pair.rpartition("=")
        numbers = parse_numbers(number)
        if not (name.strip() and len(numbers) == 1 and 0 <= numbers[0] <= 1):
            raise SonarError(f"min_scores takes CLASS=SCORE with scores from 0 to 1, not {pair!r}")
        scores[name.strip()] = numbers[0]
    return scores
