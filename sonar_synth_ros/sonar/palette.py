"""The colours and captions with which pings and their detections are shown."""

import zlib

import cv2
import numpy as np

from .annotation import OBJECT

Colour = tuple[int, int, int]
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
AMBER = np.clip(np.arange(256)[:, None, None] * (1.3, 1.05, 1.45) - (110, 8, 0), 0, 255).astype(
    np.uint8
)


def in_amber(grey: np.ndarray) -> np.ndarray:
    return cv2.applyColorMap(grey, AMBER)


def label_colour(label: str) -> Colour:
    return CLASS_COLOURS.get(label) or _COLOURS[zlib.crc32(label.encode()) % len(_COLOURS)]


def caption(label: str, score: float, track_id: int | None = None) -> str:
    return f"#{track_id} " * bool(track_id) + f"{label} {score:.2f}"
