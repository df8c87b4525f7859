"""`sensor_msgs` images to and from arrays, without cv_bridge. Messages are read by field alone."""

from __future__ import annotations

import array
import re
from typing import Any

import numpy as np

from ..errors import SonarError
from ..sonar.ping import check_size
from .pictures import decode_picture, to_grey

_NAMED = re.compile(r"(mono|rgb|bgr|rgba|bgra)(8|16)")
_GENERIC = re.compile(r"(8U|8S|16U|16S|32S|32F|64F)(?:C([1-4])?)?")
_CHANNELS = {"mono": 1, "rgb": 3, "bgr": 3, "rgba": 4, "bgra": 4}
_GREY_ENCODINGS = {"uint8": "mono8", "uint16": "mono16", "float32": "32FC1"}
_KINDS = {"U": "u", "S": "i", "F": "f"}


def _sample_format(encoding: str) -> tuple[np.dtype, int]:
    if named := _NAMED.fullmatch(encoding):
        return np.dtype(f"u{int(named[2]) // 8}"), _CHANNELS[named[1]]
    if generic := _GENERIC.fullmatch(encoding):
        bits, kind = int(generic[1][:-1]), _KINDS[generic[1][-1]]
        return np.dtype(f"{kind}{bits // 8}"), int(generic[2] or 1)
    raise SonarError(
        f"encoding {encoding!r} is not read: use mono, rgb(a) or bgr(a) of 8 or 16 bits, "
        "or a form like 32FC1"
    )


def decode_image(message: Any) -> np.ndarray:
    """An `Image` as one channel, in its own sample type."""
    height, width, step = message.height, message.width, message.step
    check_size(height, width)
    dtype, channels = _sample_format(message.encoding)
    row_bytes = width * channels * dtype.itemsize
    if step < row_bytes:
        raise SonarError(f"step is {step}, but {width} {message.encoding} pixels take {row_bytes}")
    data = np.frombuffer(message.data, np.uint8)
    if len(data) != height * step:
        raise SonarError(f"data has {len(data)} bytes, but height times step is {height * step}")
    rows = np.ascontiguousarray(data.reshape(height, step)[:, :row_bytes])
    samples = rows.view(dtype.newbyteorder(">" if message.is_bigendian else "<"))
    pixels = samples.astype(dtype, copy=False).reshape(height, width, channels)
    return to_grey(pixels, message.encoding[:3])


def decode_compressed(message: Any) -> np.ndarray:
    """A `CompressedImage` as one channel."""
    return to_grey(decode_picture(bytes(message.data)))


def image_fields(pixels: np.ndarray) -> dict[str, Any]:
    """The fields of an `Image` for 8-bit BGR, or for grey of 8 or 16 bits or in float32."""
    encoding = "bgr8" if pixels.ndim == 3 else _GREY_ENCODINGS[pixels.dtype.name]
    return {
        "height": pixels.shape[0],
        "width": pixels.shape[1],
        "encoding": encoding,
        "step": pixels[0].nbytes,
        # Any other type is checked byte by byte in Python.
        "data": array.array("B", pixels.tobytes()),
    }
