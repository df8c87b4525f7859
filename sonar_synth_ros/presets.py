"""A sonar's settings, kept as a ROS parameter file."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from .documents import read_yaml
from .errors import SonarError
from .resources import shipped

_MAX_NESTING = 8


def preset_values(name_or_path: str | None) -> dict[str, Any]:
    """A shipped name wins over a file of that name."""
    if name_or_path is None:
        return {}
    known = {path.stem: path for path in (shipped("config") / "presets").glob("*.yaml")}
    path = known.get(name_or_path.lower(), Path(name_or_path).expanduser())
    if not path.is_file():
        raise SonarError(
            f"there is no preset {name_or_path!r}: give one of {', '.join(sorted(known))}, "
            "or a YAML file"
        )
    values = read_yaml(path)
    # A parameter file nests its values under a node's name and ros__parameters.
    for _ in range(_MAX_NESTING):
        if isinstance(values, dict) and [type(each) for each in values.values()] == [dict]:
            [values] = values.values()
    if not isinstance(values, dict):
        raise SonarError(f"{path} is not a preset: it needs lines such as `fov: 130`")
    if nested := [str(key) for key, value in values.items() if isinstance(value, dict)]:
        raise SonarError(f"{path} has sections ({', '.join(nested)}): a preset is for one node")
    return values


def preset_topic(name_or_path: str | None) -> str | None:
    return str(preset_values(name_or_path).get("topic") or "").strip() or None
