"""YAML settings files, checked against their schema."""

from __future__ import annotations

from pathlib import Path
from typing import Any, TypeVar

import pydantic
import yaml

from .errors import SonarError

Self = TypeVar("Self", bound="Settings")


class Settings(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def checked(cls: type[Self], values: Any, source: object = "settings") -> Self:
        try:
            return cls.model_validate(values)
        except pydantic.ValidationError as error:
            faults = (
                f"{'.'.join(map(str, fault['loc'])) or 'top level'}: {fault['msg']}"
                for fault in error.errors()
            )
            raise SonarError(f"{source}: {'; '.join(faults)}") from None

    @classmethod
    def read(cls: type[Self], path: Path) -> Self:
        try:
            return cls.checked(yaml.safe_load(path.read_bytes()) or {}, path)
        except yaml.YAMLError as error:
            raise SonarError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None

    def changed(self: Self, **changes: Any) -> Self:
        """A checked copy; a change of None keeps the value."""
        given = {name: value for name, value in changes.items() if value is not None}
        return self.checked({**self.model_dump(), **given}, "options")
