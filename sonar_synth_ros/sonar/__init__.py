"""Provides pings, their geometry, intensity scaling and CFAR."""

from .annotation import OBJECT, Annotation, Box, Detection
from .axes import OPTICAL, X_FORWARD, Z_FORWARD, Axes
from .canvas import Canvas, canvas_for
from .cfar import Cfar
from .depth import Pinhole
from .frame import Frame
from .geometry import FanGeometry, Geometry, PlainGeometry, PolarGeometry, UnknownLayout
from .intensity import scale_intensity
from .ping import Ping
from .ping_builder import PingBuilder
from .resample import draw_fan, from_polar, to_polar
from .result import Result

__all__ = [
    "OBJECT",
    "OPTICAL",
    "X_FORWARD",
    "Z_FORWARD",
    "Annotation",
    "Axes",
    "Box",
    "Canvas",
    "Cfar",
    "Detection",
    "FanGeometry",
    "Frame",
    "Geometry",
    "Ping",
    "PingBuilder",
    "Pinhole",
    "PlainGeometry",
    "PolarGeometry",
    "Result",
    "UnknownLayout",
    "canvas_for",
    "draw_fan",
    "from_polar",
    "scale_intensity",
    "to_polar",
]
