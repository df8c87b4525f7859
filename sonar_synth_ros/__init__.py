"""Detection in multibeam imaging sonar, with detectors trained in simulation.

These names are the Python API. Each is imported at its first use, so that `--help` and `launch`
load no library.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .detect import Detector as Detector
    from .errors import SonarError as SonarError
    from .pipeline import Pipeline as Pipeline
    from .recordings.formats import read_frames as read_frames
    from .sim import SimConfig as SimConfig
    from .sim import Simulator as Simulator
    from .sonar import Detection as Detection
    from .sonar import Ping as Ping
    from .sonar import Result as Result
    from .style import Stylist as Stylist
    from .track import Track as Track

_HOMES = {
    "Detection": "sonar",
    "Detector": "detect",
    "Ping": "sonar",
    "Pipeline": "pipeline",
    "Result": "sonar",
    "SimConfig": "sim",
    "Simulator": "sim",
    "SonarError": "errors",
    "Stylist": "style",
    "Track": "track",
    "read_frames": "recordings.formats",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)
