"""Draws detections on pings, as overlays, thumbnails and animations."""

import itertools
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from ..sonar import Box, Detection, Ping, PolarGeometry, Result, draw_fan
from ..sonar.geometry import pixel_centres
from ..sonar.palette import AMBER, CLASS_COLOURS, Colour, caption, in_amber, label_colour
from ..sonar.resample import Warp
from ..system.writing import free_name
from .sheets import write_label

# The radius in pixels of the fan that a polar ping is drawn as.
_FAN_RADIUS = 480
# A thumbnail spans this many times its detection's longer side.
_THUMBNAIL_SPAN = 2


def _perimeter(box: Box) -> tuple[np.ndarray, np.ndarray]:
    """Returns the x and y of points round a box, so that its sides can be drawn as curves."""
    x0, y0, x1, y1 = box
    steps = np.linspace(0, 4, 48, endpoint=False)
    corners = (x0, x1, x1, x0, x0), (y0, y0, y1, y1, y0)
    return np.interp(steps, range(5), corners[0]), np.interp(steps, range(5), corners[1])


def draw_boxes(ping: Ping, boxes: Sequence[tuple[Box, str, Colour]]) -> np.ndarray:
    """Returns the ping as a BGR picture, with each box drawn in its colour under its caption.

    Boxes are in the ping's own pixels. A polar ping is drawn as a fan, on which its boxes curve.
    """
    grey, geometry = ping.scaled, ping.geometry
    outlines = [_perimeter(box) for box, _, _ in boxes]
    if isinstance(geometry, PolarGeometry):
        grey, fan = draw_fan(grey, geometry, _FAN_RADIUS)
        scale = fan.outer / geometry.sector[1]
        planar = (geometry.to_plane(*outline) for outline in outlines)
        outlines = [fan.from_plane(x * scale, y * scale) for x, y in planar]
    picture = in_amber(grey)
    for (xs, ys), (_, text, colour) in zip(outlines, boxes, strict=True):
        points = np.c_[xs, ys].round().astype(np.int32)
        cv2.polylines(picture, [points], True, colour, 1, cv2.LINE_AA)
        if text:
            write_label(picture, text, int(xs.min()), int(ys.min()) - 5, colour)
    return picture


def draw_overlay(result: Result) -> np.ndarray:
    """Returns the result's ping as a BGR picture, with its detections and track ids drawn on."""
    boxes = [
        (each.box, caption(each.label, each.score, track_id), label_colour(each.label))
        for each, track_id in itertools.zip_longest(result.detections, result.ids)
    ]
    return draw_boxes(result.ping, boxes)


def draw_thumbnail(ping: Ping, detection: Detection, size: int) -> np.ndarray:
    """Returns a BGR square of `size` pixels that shows a detection and its surroundings.

    The picture is undistorted, with the sonar toward the bottom.
    """
    geometry = ping.geometry
    xs, ys = geometry.to_plane(*_perimeter(detection.box))
    x, y = (xs.min() + xs.max()) / 2, (ys.min() + ys.max()) / 2
    unit = _THUMBNAIL_SPAN * max(np.ptp(xs), np.ptp(ys)) / size
    across, down = (centres - size / 2 for centres in pixel_centres((size, size)))
    px, py = geometry.from_plane(*np.broadcast_arrays(x + across * unit, y - down * unit))
    picture = in_amber(Warp(geometry, px, py)(ping.scaled))
    outline = (np.c_[xs - x, y - ys] / unit + size / 2).round().astype(np.int32)
    return cv2.polylines(picture, [outline], True, label_colour(detection.label), 1, cv2.LINE_AA)


def write_animation(folder: Path, overlays: Sequence[np.ndarray], rate: float) -> Path:
    """Writes BGR pictures as a GIF of `rate` frames per second, and returns its path.

    It takes the first free name of demo.gif, demo-2.gif and so on in `folder`.
    """
    path = free_name(folder, "demo", ".gif")
    palette = Image.new("P", (1, 1))
    bgr = np.r_[AMBER[::5, 0], [*CLASS_COLOURS.values()]]
    palette.putpalette(bgr[:, ::-1].astype(np.uint8).tobytes())
    first, *rest = (
        Image.fromarray(overlay[..., ::-1]).quantize(palette=palette, dither=Image.Dither.NONE)
        for overlay in overlays
    )
    folder.mkdir(parents=True, exist_ok=True)
    first.save(path, save_all=True, append_images=rest, duration=1000 / rate, loop=0)
    return path
