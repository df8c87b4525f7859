"""Reads presets, each of which holds one sonar's settings as a ROS parameter file."""

from typing import Any

from ..errors import SonarError
from ..system.reading import read_yaml
from ..system.shipped import find_named, shipped_settings

_MAX_NESTING = 8


def preset_values(name_or_path: str | None) -> dict[str, Any]:
    """Returns a preset's unchecked values by option name. None gives no values.

    A shipped name wins over a file of that name. Raises `SonarError` if the preset is missing or is
    not one node's parameters.
    """
    if name_or_path is None:
        return {}
    known = shipped_settings("presets")
    name = name_or_path.lower() if name_or_path.lower() in known else name_or_path
    values = read_yaml(path := find_named("preset", name, known))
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
    """Returns the topic that a preset names, or None if it names none."""
    return str(preset_values(name_or_path).get("topic") or "").strip() or None
