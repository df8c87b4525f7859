"""Reads a run of pings' beam directions as one array: as objects, they take most of the time."""

from contextlib import suppress
from typing import Any

from rosbags.typesys.store import Typestore

from ...errors import SonarError
from ...messages.typestore import DIRECTION_COUNT, DIRECTIONS, with_fixed_count
from .channels import Record


class MessageParser:
    """Once a number of directions has held for some pings, it expects the same of the next."""

    _STEADY = 8

    def __init__(self) -> None:
        self._count = self._repeats = 0
        self._fixed: dict[Any, Typestore] = {}

    def __call__(self, record: Record) -> Any:
        if fixed := self._fixed.get(record.channel):
            with suppress(SonarError):
                if getattr(message := record.message(fixed), DIRECTION_COUNT) == self._count:
                    return message
        message = record.message()
        if count := len(getattr(message, DIRECTIONS, ())):
            self._repeats = self._repeats + 1 if count == self._count else 0
            self._count, self._fixed, channel = count, {}, record.channel
            if self._repeats >= self._STEADY:
                self._fixed[channel] = with_fixed_count(channel.types, channel.kind, count)
        return message
