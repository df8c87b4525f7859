"""Decodes `sensor_msgs` images into arrays, without cv_bridge.

Messages are read only through their fields, so those of rclpy and of rosbags both work.
"""

import re
import struct
from typing import Any

import cv2
import numpy as np

from ...errors import SonarError
from ...sonar.colour import to_grey
from ...sonar.pictures import decode_picture
from ...sonar.ping import check_size

_NAMED = re.compile(r"(mono|rgb|bgr|rgba|bgra)(8|16)")
_GENERIC = re.compile(r"(8U|8S|16U|16S|32S|32F|64F)(?:C([1-4])?)?")
_BAYER = re.compile(r"bayer_(rggb|bggr|gbrg|grbg)(8|16)")
# The byte of each pair that holds the luminance, by encoding.
_LUMA_BYTE = {"yuv422": 1, "uyvy": 1, "yuv422_yuy2": 0, "yuyv": 0}
# These encodings start with a whole plane of luminance.
_PLANAR = ("nv12", "nv21", "nv24")
_CHANNELS = {"mono": 1, "rgb": 3, "bgr": 3, "rgba": 4, "bgra": 4}
_DEPTH_HEADER = struct.Struct("<iff")
_DTYPE_KINDS = {"U": "u", "S": "i", "F": "f"}


def _sample_format(encoding: str) -> tuple[np.dtype, int]:
    """Returns an encoding's sample type and number of channels."""
    if named := _NAMED.fullmatch(encoding):
        return np.dtype(f"u{int(named[2]) // 8}"), _CHANNELS[named[1]]
    if bayer := _BAYER.fullmatch(encoding):
        return np.dtype(f"u{int(bayer[2]) // 8}"), 1
    if encoding in (*_LUMA_BYTE, *_PLANAR):
        return np.dtype(np.uint8), 1 + (encoding in _LUMA_BYTE)
    if generic := _GENERIC.fullmatch(encoding):
        bits, kind = int(generic[1][:-1]), _DTYPE_KINDS[generic[1][-1]]
        return np.dtype(f"{kind}{bits // 8}"), int(generic[2] or 1)
    advice = "use one such as mono8, rgb8 or 32FC1"
    raise SonarError(f"encoding {encoding!r} is none of ROS's: {advice}")


def decode_image(message: Any) -> np.ndarray:
    """Returns an `Image` as a (height, width) array of its own sample type.

    Colour becomes grey. It raises `SonarError` for an unknown encoding or inconsistent sizes.
    """
    height, width, step = message.height, message.width, message.step
    check_size(height, width)
    dtype, channels = _sample_format(message.encoding)
    row_bytes = width * channels * dtype.itemsize
    if step < row_bytes:
        raise SonarError(f"step is {step}, but {width} {message.encoding} pixels take {row_bytes}")
    data = np.frombuffer(message.data, np.uint8)
    data = data[: height * step] if message.encoding in _PLANAR else data
    if len(data) != height * step:
        raise SonarError(f"data has {len(data)} bytes, but height times step is {height * step}")
    rows = np.ascontiguousarray(data.reshape(height, step)[:, :row_bytes])
    samples = rows.view(dtype.newbyteorder(">" if message.is_bigendian else "<"))
    pixels = samples.astype(dtype, copy=False).reshape(height, width, channels)
    if message.encoding in _LUMA_BYTE:
        return np.ascontiguousarray(pixels[..., _LUMA_BYTE[message.encoding]])
    if bayer := _BAYER.fullmatch(message.encoding):
        return to_grey(cv2.cvtColor(pixels, getattr(cv2, f"COLOR_Bayer{bayer[1].upper()}2BGR")))
    return to_grey(pixels, message.encoding[:3])


def is_compressed_depth(message: Any) -> bool:
    """Returns whether the message is in image_transport's `compressedDepth` format."""
    return "compressedDepth" in getattr(message, "format", "")


def _decode_depth(image_format: str, data: bytes) -> np.ndarray:
    """Decodes `compressedDepth`: a header, and then a PNG of millimetres or of inverse depths."""
    if "rvl" in image_format:
        raise SonarError("compressedDepth in RVL is not read: set its format to png")
    values = decode_picture(data[_DEPTH_HEADER.size :])
    if not image_format.startswith("32F"):
        return values
    _, scale, offset = _DEPTH_HEADER.unpack_from(data)
    with np.errstate(all="ignore"):
        metres = np.where(values > 0, scale / (values - np.float32(offset)), np.nan)
        return metres.astype(np.float32)


def decode_compressed(message: Any) -> np.ndarray:
    """Returns a `CompressedImage` as a (height, width) array of grey levels or depths."""
    if is_compressed_depth(message):
        return _decode_depth(message.format, bytes(message.data))
    return to_grey(decode_picture(bytes(message.data)))
