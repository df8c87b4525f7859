"""Reads a run of pings' beam directions as one array: as objects, they take most of the time."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from ...errors import SonarError
from .channels import Record

_FIELD, _COUNT = "beam_directions", "direction_count"


def _with_fixed_count(store: Typestore, kind: str, count: int) -> Typestore:
    """On the wire, a sequence of vectors is its length and then their components."""
    constants, fields = store.fielddefs[kind]
    at = [name for name, _ in fields].index(_FIELD)
    flat: list[Any] = [
        (_COUNT, (Nodetype.BASE, ("uint32", 0))),
        (_FIELD, (Nodetype.ARRAY, ((Nodetype.BASE, ("float64", 0)), 3 * count))),
    ]
    fixed = get_typestore(Stores.EMPTY)
    fixed.register(store.fielddefs | {kind: (constants, [*fields[:at], *flat, *fields[at + 1 :]])})
    return fixed


class MessageParser:
    """Once a number of directions has held for some pings, it expects the same of the next."""

    _STEADY = 8

    def __init__(self) -> None:
        self._count = self._repeats = 0
        self._fixed: dict[Any, Typestore] = {}

    def __call__(self, record: Record) -> Any:
        if fixed := self._fixed.get(record.channel):
            with suppress(SonarError):
                if getattr(message := record.message(fixed), _COUNT) == self._count:
                    return message
        message = record.message()
        if count := len(getattr(message, _FIELD, ())):
            self._repeats = self._repeats + 1 if count == self._count else 0
            self._count, self._fixed, channel = count, {}, record.channel
            if self._repeats >= self._STEADY:
                self._fixed[channel] = _with_fixed_count(channel.types, channel.kind, count)
        return message
