"""Defines the colours and captions with which pings and their detections are shown."""

import zlib

import cv2
import numpy as np

from .annotation import OBJECT

Colour = tuple[int, int, int]
"""A colour as blue, green and red, each from 0 to 255."""
CLASS_COLOURS = {
    "person": (90, 255, 90),
    "tyre": (255, 220, 70),
    "cylinder": (255, 130, 255),
    "box": (255, 255, 255),
    "sphere": (110, 90, 255),
    "chain": (255, 140, 90),
    "propeller": (90, 255, 255),
    "plane": (200, 255, 150),
    "boat": (255, 150, 190),
}
_COLOURS = list(CLASS_COLOURS.values())
CLASS_COLOURS[OBJECT] = (235, 205, 175)
_AMBER_RAMP = np.arange(256)[:, None, None] * (1.3, 1.05, 1.45) - (110, 8, 0)
AMBER = _AMBER_RAMP.clip(0, 255).astype(np.uint8)
"""The colour map in which pings are shown, as BGR of shape (256, 1, 3)."""


def in_amber(grey: np.ndarray) -> np.ndarray:
    """Returns an 8-bit grey picture as BGR in the amber colour map."""
    return cv2.applyColorMap(grey, AMBER)


def label_colour(label: str) -> Colour:
    """Returns a class's colour. A class with none of its own gets one by a hash of its name."""
    return CLASS_COLOURS.get(label) or _COLOURS[zlib.crc32(label.encode()) % len(_COLOURS)]


def caption(label: str, score: float, track_id: int | None = None) -> str:
    """Returns a detection's caption, such as "#3 tyre 0.97". The track's id is optional."""
    prefix = f"#{track_id} " if track_id else ""
    return f"{prefix}{label} {score:.2f}"
