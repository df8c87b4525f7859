"""Detects objects in multibeam imaging sonar, with detectors that are trained in simulation.

The names in `__all__` are the Python API. Each is imported at its first use, so that `--help` and
`launch` load no third-party library.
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

_MODULES = {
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
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_MODULES[name]}", __name__), name)
