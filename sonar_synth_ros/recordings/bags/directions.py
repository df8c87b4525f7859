"""Deserialises pings with their beam directions as one array.

Building an object for each direction would otherwise take most of the time.
"""

from contextlib import suppress
from typing import Any

from rosbags.typesys.store import Typestore

from ...errors import SonarError
from ...messages.typestore import DIRECTION_COUNT, DIRECTIONS, with_fixed_count
from .channels import Record

# The number of pings in a row that must repeat a beam count before it is expected of the next.
_MIN_REPEATS = 8


class MessageParser:
    """Deserialises records, and speeds up once the number of beam directions is steady.

    It then reads each message as if its directions were an array of that fixed size, and falls back
    on the recorded type when the number differs.
    """

    def __init__(self) -> None:
        self._count = self._repeats = 0
        self._fixed: dict[Any, Typestore] = {}

    def __call__(self, record: Record) -> Any:
        """Returns the record's message. It raises `SonarError` if that is damaged."""
        if fixed := self._fixed.get(record.channel):
            with suppress(SonarError):
                if getattr(message := record.message(fixed), DIRECTION_COUNT) == self._count:
                    return message
        message = record.message()
        if count := len(getattr(message, DIRECTIONS, ())):
            self._repeats = self._repeats + 1 if count == self._count else 0
            self._count, self._fixed, channel = count, {}, record.channel
            if self._repeats >= _MIN_REPEATS:
                self._fixed[channel] = with_fixed_count(channel.types, channel.kind, count)
        return message
