"""YAML settings files, checked against their schema."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin

import pydantic

from .documents import read_yaml
from .errors import SonarError
from .names import plain_name, unknown_name

Self = TypeVar("Self", bound="Settings")
_MAX_FAULTS = 5


def _as_meant(value: Any, kind: Any) -> Any:
    """A keyword in any case, and one word for a list of them."""
    if isinstance(value, str) and get_origin(kind) is Literal:
        return plain_name(value)
    return [value] if get_args(kind) == (str, ...) and isinstance(value, (str, int)) else value


def _described(fault: Any) -> str:
    words, given = fault["msg"].removeprefix("Value error, "), fault["input"]
    if fault["type"] != "value_error" and isinstance(given, (str, int, float)):
        words += f", not {given!r}"
    return ": ".join(filter(None, (".".join(map(str, fault["loc"])), words)))


class Settings(pydantic.BaseModel):
    """A key with no value keeps its default."""

    model_config = pydantic.ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @pydantic.model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        fields = cls.model_fields
        if not isinstance(values, dict):
            raise ValueError(f"lines such as `{next(iter(fields))}: ...` are needed")
        if unknown := [unknown_name("key", key, fields) for key in values if key not in fields]:
            raise ValueError(" ".join(unknown[:_MAX_FAULTS]))
        given = ((key, value) for key, value in values.items() if value is not None)
        return {key: _as_meant(value, fields[key].annotation) for key, value in given}

    @classmethod
    def checked(cls: type[Self], values: Any, source: object = "settings") -> Self:
        try:
            return cls.model_validate(values)
        except pydantic.ValidationError as error:
            # A list whose items are all refused is also too short, which says nothing new.
            faults = sorted(error.errors(), key=lambda fault: fault["type"] == "too_short")
            told = "; ".join(map(_described, faults[:_MAX_FAULTS]))
            raise SonarError(f"{source}: {told}") from None

    @classmethod
    def read(cls: type[Self], path: str | Path) -> Self:
        return cls.checked(read_yaml(Path(path).expanduser()) or {}, path)

    def changed(self: Self, **changes: Any) -> Self:
        """A checked copy; a change of None keeps the value."""
        given = {name: value for name, value in changes.items() if value is not None}
        return self.checked({**self.model_dump(), **given}, "options")
