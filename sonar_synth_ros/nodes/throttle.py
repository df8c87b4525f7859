"""Limits how often a warning is logged, so that it does not flood the log."""

import math
import re
import time
from collections import Counter
from collections.abc import Callable

# The shortest time between two warnings of one kind, in seconds.
_PERIOD = 10.0


class Throttle:
    """Logs one warning of each kind in each period, and says how many it held back.

    Warnings are of one kind if they differ only in their numbers and quoted text.
    """

    def __init__(self, log: Callable[[str], object]) -> None:
        self._log = log
        self._last: dict[str, float] = {}
        self._held: Counter[str] = Counter()

    def __call__(self, text: str) -> None:
        kind, now = re.sub(r"\d+|'.*'", "", text), time.monotonic()
        if now - self._last.get(kind, -math.inf) < _PERIOD:
            self._held[kind] += 1
            return
        self._last[kind] = now
        held = self._held.pop(kind, 0)
        self._log(text + (f" (and {held} more like it since the last warning)" if held else ""))
