"""Builds the messages that carry pictures: `Image` and `ProjectedSonarImage`."""

from functools import lru_cache
from types import SimpleNamespace as Message
from typing import Any

import numpy as np

from ...sonar import Axes, Ping, PolarGeometry, to_polar
from ...track.measurements import USUAL_APERTURE
from ..definitions import SAMPLE_TYPES

_GREY_ENCODINGS = {"uint8": "mono8", "uint16": "mono16", "float32": "32FC1"}


def image_fields(pixels: np.ndarray) -> dict[str, Any]:
    """Returns the size, encoding and data fields of an `Image`.

    `pixels` is (height, width, 3) 8-bit BGR, or (height, width) grey in uint8, uint16 or float32.
    """
    encoding = "bgr8" if pixels.ndim == 3 else _GREY_ENCODINGS[pixels.dtype.name]
    return {
        "height": pixels.shape[0],
        "width": pixels.shape[1],
        "encoding": encoding,
        "step": pixels[0].nbytes,
        "data": np.ascontiguousarray(pixels).view(np.uint8).ravel(),
    }


def image_message(header: Any, pixels: np.ndarray) -> Message:
    """Returns an `Image` of pixels that `image_fields` accepts."""
    return Message(header=header, is_bigendian=0, **image_fields(pixels))


@lru_cache(maxsize=4)
def _tables(geometry: PolarGeometry, axes: Axes) -> tuple[np.ndarray, ...]:
    """Returns the ranges, the beams' widths, and the beams' directions as one flat array."""
    bearings = np.array(geometry.bearings)
    widths = np.abs(np.gradient(bearings)).astype(np.float32)
    return np.array(geometry.ranges, np.float32), widths, axes.directions(bearings).ravel()


def projected_message(header: Any, ping: Ping, aperture: float = USUAL_APERTURE) -> Message:
    """Returns a polar ping of known geometry as a `ProjectedSonarImage`, in the ping's own axes.

    `aperture` is the vertical aperture in radians. It is always filled in, since viewers read it
    without checking that there is one.
    """
    geometry = ping.geometry
    assert isinstance(geometry, PolarGeometry)
    samples = to_polar(ping.image, geometry)
    ranges, widths, directions = _tables(geometry, ping.axes)
    info = Message(
        frequency=0.0,
        sound_speed=0.0,
        tx_beamwidths=np.full_like(widths, aperture),
        rx_beamwidths=widths,
    )
    image = Message(
        is_bigendian=False,
        dtype=SAMPLE_TYPES.index(samples.dtype.name),
        beam_count=len(widths),
        data=samples.reshape(-1).view(np.uint8),
    )
    return Message(
        header=header,
        ping_info=info,
        direction_count=len(widths),
        beam_directions=directions,
        ranges=ranges,
        image=image,
    )
