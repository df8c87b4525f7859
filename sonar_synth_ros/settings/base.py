"""Defines the base class of all settings: flags, node parameters, launch arguments and recipes.

It needs only the standard library, since `launch` may run in another Python than the nodes.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Literal, TypeVar, get_args, get_origin, get_type_hints

from ..errors import SonarError
from ..system.names import unknown_name
from ..system.reading import read_yaml
from .parsing import Limits, parse, unwrapped

Self = TypeVar("Self", bound="Settings")


@dataclass(frozen=True)
class Option:
    """One declared setting, from which a flag, a parameter or a launch argument is made."""

    name: str
    default: Any
    annotation: Any
    help: str = ""

    @property
    def choices(self) -> tuple[str, ...]:
        """The keywords that the setting is limited to, or an empty tuple if it is not."""
        return get_args(self.annotation) if get_origin(self.annotation) is Literal else ()

    @property
    def kind(self) -> type:
        """The type of the setting's values."""
        return str if self.choices else unwrapped(self.annotation)[0]

    @property
    def constraints(self) -> str:
        """The setting's limits or choices in words, for `ros2 param describe`."""
        for check in unwrapped(self.annotation)[1]:
            if isinstance(check, Limits):
                return f"from {check.low:g} to {check.high:g}"
        return f"one of {', '.join(self.choices)}" if self.choices else ""

    def parse(self, value: Any) -> Any:
        """Returns the checked value or raises `SonarError`. None and "" stand for the default."""
        return parse(self.name, self.annotation, value) if _is_given(value) else self.default


def _is_given(value: Any) -> bool:
    return value is not None and not (isinstance(value, str) and not value)


def option(default: Any, help: str) -> Any:
    """Declares a field with the help text of its flag and parameter."""
    return field(default=default, metadata={"help": help})


@dataclass(frozen=True)
class Settings:
    """A frozen dataclass that parses and checks each field by its annotation.

    Values may be given as text. A subclass checks its fields against each other in `check`.
    """

    _given: ClassVar[frozenset[str]]

    def __new__(cls: type[Self], **values: Any) -> Self:
        """Refuses unknown keys, and remembers the given ones, since a preset fills the others."""
        known = [each.name for each in cls.declared()]
        for name in (name for name in values if name not in known):
            kind = "option" if cls.declared()[0].help else "key"
            raise SonarError(unknown_name(kind, name, known))
        settings = super().__new__(cls)
        given = frozenset(name for name, value in values.items() if _is_given(value))
        object.__setattr__(settings, "_given", given)
        return settings

    def __post_init__(self) -> None:
        self._assign(vars(self))
        self.check()

    def _assign(self, values: Mapping[str, Any]) -> None:
        """Parses and sets those of `values` that the class declares, and ignores the others."""
        for each in self.declared():
            if each.name in values:
                object.__setattr__(self, each.name, each.parse(values[each.name]))

    def check(self) -> None:
        """Raises `SonarError` if the fields contradict each other."""

    @classmethod
    @cache
    def declared(cls) -> list[Option]:
        """Returns the class's settings, in the order of their declaration."""
        types = get_type_hints(cls, include_extras=True)
        options = []
        for each in fields(cls):
            default = each.default_factory() if callable(each.default_factory) else each.default
            options.append(Option(each.name, default, types[each.name], **each.metadata))
        return options

    @classmethod
    def checked(cls: type[Self], values: Any, source: object = "settings") -> Self:
        """Builds settings from the mapping that a file holds.

        A bad value raises `SonarError`, with a message that starts with the name of its `source`.
        """
        try:
            if not isinstance(values, Mapping):
                line = f"{cls.declared()[0].name}: ..."
                raise SonarError(f"lines such as `{line}` are needed, with a space after the colon")
            return cls(**{str(key): value for key, value in values.items()})
        except SonarError as error:
            raise SonarError(f"{source}: {error}") from None

    @classmethod
    def read(cls: type[Self], path: str | Path) -> Self:
        """Reads settings from a YAML file."""
        return cls.checked(read_yaml(Path(path).expanduser()) or {}, path)

    @classmethod
    def whole_or_by_keyword(
        cls: type[Self], whole: Self | None, keywords: Mapping[str, Any]
    ) -> Self:
        """Returns `whole`, or else settings built from `keywords`. Giving both is a `TypeError`.

        This serves the Python API, whose functions take their settings in either form.
        """
        if whole and keywords:
            raise TypeError("give options or keywords, not both")
        return whole or cls(**keywords)

    def changed(self: Self, **changes: Any) -> Self:
        """Returns a checked copy with these changes. A change to None keeps the old value."""
        return replace(self, **{key: value for key, value in changes.items() if value is not None})

    def as_json(self) -> dict[str, Any]:
        """Returns the settings as the dictionaries and lists that JSON and YAML store."""
        return json.loads(json.dumps(asdict(self)))
