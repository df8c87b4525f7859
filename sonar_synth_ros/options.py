"""Options, each declared once: as a flag, a node parameter and a launch argument.

This module needs only the standard library, since `launch` may run in another Python.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from typing import Any

from .errors import SonarError

CFAR_KINDS = ("ca", "soca", "goca", "os")
LABEL_FORMATS = ("coco", "voc", "yolo", "masks")


@dataclass(frozen=True)
class Option:
    name: str
    default: Any
    kind: type
    help: str
    choices: tuple[str, ...] = ()
    limits: tuple[float, float] | None = None

    def parse(self, value: Any) -> Any:
        """A checked value from a typed one or from text. Empty text means the default."""
        if value is None or value == "":
            return self.default
        if self.kind is bool:
            if str(value).lower() not in ("true", "false"):
                raise SonarError(f"{self.name} is true or false, not {value!r}")
            return str(value).lower() == "true"
        try:
            parsed = self.kind(str(value))
        except ValueError:
            wanted = "a whole number" if self.kind is int else "a number"
            raise SonarError(f"{self.name} is {wanted}, not {value!r}") from None
        if self.choices and parsed not in self.choices:
            raise SonarError(f"{self.name} is one of {', '.join(self.choices)}, not {value!r}")
        if self.limits and not self.limits[0] <= parsed <= self.limits[1]:
            low, high = self.limits
            raise SonarError(f"{self.name} lies between {low:g} and {high:g}, not {value}")
        return parsed


def option(default: Any, help: str, *, kind: type | None = None, **checks: Any) -> Any:
    return field(default=default, metadata={"kind": kind or type(default), "help": help, **checks})


@dataclass(frozen=True)
class Options:
    """A set of options, checked on entry."""

    @classmethod
    def declared(cls) -> Iterator[Option]:
        return (Option(each.name, each.default, **each.metadata) for each in fields(cls))

    def __post_init__(self) -> None:
        for each in self.declared():
            object.__setattr__(self, each.name, each.parse(getattr(self, each.name)))


@dataclass(frozen=True)
class GeometryOptions(Options):
    """What a bare picture cannot say about itself."""

    layout: str = option(
        "auto",
        "ranges by beams (polar), a drawn sector (fan), an already metric picture (plain), or a "
        "depth camera's frame, taken as a base image (depth) or turned into a ping (depth_ping); "
        "auto is depth if there is a CameraInfo or +inf, fan if an outline shows, else polar",
        choices=("auto", "polar", "fan", "plain", "depth", "depth_ping"),
    )
    near: str = option(
        "auto",
        "the edge closest to the sonar; auto is a fan's apex, else top",
        choices=("auto", "top", "bottom", "left", "right"),
    )
    mirror: bool = option(False, "swap port and starboard")
    fov: float | None = option(None, "horizontal aperture in degrees", kind=float, limits=(5, 180))
    range_min: float | None = option(
        None, "range of the near edge in metres", kind=float, limits=(0, 1e4)
    )
    range_max: float | None = option(
        None, "range of the far edge in metres", kind=float, limits=(0, 1e4)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.range_min is None) != (self.range_max is None):
            raise SonarError("give both range_min and range_max, or neither")
        if self.window and self.window[0] >= self.window[1]:
            raise SonarError(f"range_min {self.range_min} is not below range_max {self.range_max}")

    @property
    def window(self) -> tuple[float, float] | None:
        if self.range_min is None or self.range_max is None:
            return None
        return self.range_min, self.range_max


def _device() -> Any:
    text = "where the network runs; auto is cuda if present"
    return option("auto", text, choices=("auto", "cpu", "cuda"))


@dataclass(frozen=True)
class DetectOptions(GeometryOptions):
    """The detection pipeline."""

    model: str = option("fast", "a shipped model's name, or a model folder")
    min_score: float = option(0.5, "lowest score to report", limits=(0, 1))
    device: str = _device()
    cfar: str = option("soca", "the kind of CFAR", choices=CFAR_KINDS)
    cfar_false_alarm_rate: float = option(
        0.1, "CFAR's false-alarm rate on noise; lower marks less", limits=(1e-9, 0.5)
    )


@dataclass(frozen=True)
class DetectorNodeOptions(DetectOptions):
    """`detector_node`."""

    topic: str = option("image", "the Image or CompressedImage topic to read")


@dataclass(frozen=True)
class StyleOptions(GeometryOptions):
    """Style transfer."""

    style: str = option(
        "seabed",
        "a shipped style, a model FOLDER or FOLDER:NAME; NAME=0.7,OTHER=0.3 is a blend",
    )
    device: str = _device()


@dataclass(frozen=True)
class StyleNodeOptions(StyleOptions):
    """`style_node`."""

    topic: str = option("image", "the Image or CompressedImage topic to read")


@dataclass(frozen=True)
class SimulatorNodeOptions(Options):
    """`simulator_node`."""

    fov: float = option(90.0, "horizontal aperture in degrees", limits=(25, 130))
    range_min: float = option(0.5, "range of the first bin in metres", limits=(0, 200))
    range_max: float = option(10.0, "range of the last bin in metres", limits=(0.5, 200))
    beams: int = option(512, "number of beams", limits=(16, 2048))
    bins: int = option(512, "number of range bins", limits=(32, 8192))
    rate: float = option(10.0, "pings a second", limits=(0.1, 200))
    speed: float = option(1.0, "the vehicle's speed in metres a second", limits=(0, 10))
    targets: str = option("person,tyre", "comma-separated shapes, or NAME=MESH_FILE")
    seed: int = option(0, "chooses the scene", limits=(0, math.inf))
    pings: int = option(0, "stop after this many pings; 0 never stops", limits=(0, math.inf))
    frame_id: str = option("sonar", "the frame named in each header")
