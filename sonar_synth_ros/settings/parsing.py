"""Turns what a user typed into a checked value of the type that a setting declares.

A setting's annotation says everything about it. `Annotated` adds checks, which are functions that
take the setting's name and value, and return the value or raise `SonarError`.
"""

import math
import os
import reprlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, is_dataclass
from numbers import Real
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from ..errors import SonarError
from ..system.names import normalised_name

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
# Errors abbreviate values, since YAML aliases can make a short file hold billions of them.
_BRIEF = reprlib.Repr()
_BRIEF.maxlevel = 1


@dataclass(frozen=True)
class Limits:
    """Checks that a number lies from `low` to `high`. With `exclusive`, it may equal neither."""

    low: float
    high: float = math.inf
    exclusive: bool = False

    def __call__(self, name: str, value: float) -> float:
        """Returns the value of the setting `name`, or raises `SonarError` if it is outside."""
        if self.low < value < self.high or (value in (self.low, self.high) and not self.exclusive):
            return value
        if self.high < math.inf:
            raise SonarError(f"{name} lies between {self.low:g} and {self.high:g}, not {value}")
        bound = "above" if self.exclusive else "at least"
        raise SonarError(f"{name} is {bound} {self.low:g}, not {value}")


Share = Annotated[float, Limits(0, 1)]
Positive = Annotated[float, Limits(0, exclusive=True)]
NonNegative = Annotated[float, Limits(0)]
Natural = Annotated[int, Limits(0)]
Count = Annotated[int, Limits(1)]


def not_empty(name: str, items: tuple[Any, ...]) -> tuple[Any, ...]:
    """Returns a setting's list, or raises `SonarError` if it is empty."""
    if not items:
        raise SonarError(f"{name} needs at least one item")
    return items


def unwrapped(annotation: Any) -> tuple[Any, list[Any]]:
    """Returns the type in an annotation without its `| None`, and the checks that it carries."""
    if get_origin(annotation) not in (Annotated, Union, UnionType):
        return annotation, []
    inner, *others = get_args(annotation)
    kind, checks = unwrapped(inner)
    return kind, checks + [each for each in others if each is not NoneType]


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, (str, Mapping))


def _scalar(name: str, kind: Any, value: Any) -> Any:
    """Parses a boolean, keyword, text or number.

    A flat list counts as its items with commas, and a mapping to numbers as its NAME=NUMBER pairs.
    """
    items = list(value) if _is_list(value) else [value]
    if isinstance(value, Mapping) and all(isinstance(each, Real) for each in value.values()):
        items = [f"{key}={number}" for key, number in value.items()]
    if not all(isinstance(each, (str, Real, os.PathLike)) for each in items):
        raise SonarError(f"{name} takes no nested list or section, such as {_BRIEF.repr(value)}")
    text = ",".join(map(str, items))
    result: Any
    if kind is str:
        return text
    if kind is bool:
        wanted, result = "true or false", _BOOLEANS.get(normalised_name(text))
    elif get_origin(kind) is Literal:
        wanted = f"one of {', '.join(get_args(kind))}"
        result = normalised_name(text) if normalised_name(text) in get_args(kind) else None
    else:
        wanted, result = "a whole number" if kind is int else "a number", None
        with suppress(ValueError, OverflowError):
            result = kind(text.removesuffix(".0"))
            result = result if math.isfinite(result) else None
    if result is None:
        raise SonarError(f"{name} is {wanted}, not {value!r}")
    return result


def parse(name: str, annotation: Any, value: Any) -> Any:
    """Returns `value` as the annotated type, or raises `SonarError` with the setting's `name`."""
    kind, checks = unwrapped(annotation)
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is tuple:
        items = list(value) if _is_list(value) else [value]
        kinds = arguments[:1] * len(items) if arguments[-1] is ... else arguments
        if len(items) != len(kinds):
            wanted = f"a list of {len(kinds)} values, written [A, B]"
            raise SonarError(f"{name} is {wanted}, not {_BRIEF.repr(value)}")
        value = tuple(parse(name, *pair) for pair in zip(kinds, items, strict=True))
    elif origin is dict:
        if not isinstance(value, Mapping):
            raise SonarError(f"{name} takes pairs of NAME: VALUE, not {_BRIEF.repr(value)}")
        value = {
            parse(name, arguments[0], key): parse(f"{name}.{key}", arguments[1], each)
            for key, each in value.items()
        }
    elif kind is NoneType:
        raise SonarError(f"{name} cannot be set here")
    elif is_dataclass(kind) and isinstance(kind, type):
        value = value if isinstance(value, kind) else kind.checked(value, name)  # type: ignore[attr-defined]
    elif kind is not Any:
        value = _scalar(name, kind, value)
    for check in checks:
        value = check(name, value)
    return value
