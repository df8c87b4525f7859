"""A sonar's settings, kept as a ROS parameter file."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from .errors import SonarError
from .resources import shipped


def preset_values(name_or_path: str | None) -> dict[str, Any]:
    """A shipped name wins over a file of that name."""
    if name_or_path is None:
        return {}
    import yaml

    known = {path.stem: path for path in (shipped("config") / "presets").glob("*.yaml")}
    path = known.get(name_or_path.lower(), Path(name_or_path).expanduser())
    if not path.is_file():
        raise SonarError(
            f"there is no preset {name_or_path!r}: give one of {', '.join(sorted(known))}, "
            "or a YAML file"
        )
    try:
        values = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise SonarError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    # A parameter file nests its values under a node's name and ros__parameters.
    while isinstance(values, dict) and [type(each) for each in values.values()] == [dict]:
        [values] = values.values()
    if not isinstance(values, dict):
        raise SonarError(f"{path} is not a preset: it needs lines such as `fov: 130`")
    return values
