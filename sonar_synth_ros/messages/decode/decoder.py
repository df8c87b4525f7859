"""Decodes one topic's messages into pings.

Messages are read only through their fields, so those of rclpy and of rosbags both work.
"""

import math
import re
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

import numpy as np

from ...errors import SonarError
from ...settings.options import GeometryOptions
from ...sonar import OPTICAL, Ping, PingBuilder, Pinhole
from ..definitions import ARIS_INFO, CAMERA_INFO, COMPRESSED_IMAGE, IMAGE, PROJECTED
from .images import decode_compressed, decode_image, is_compressed_depth
from .marine_acoustic import decode_projected, decode_raw, decode_sonar_image
from .oculus import decode_argonaut, decode_ensta

SONAR_TYPES: dict[str, Callable[[Any, GeometryOptions], Ping]] = {
    PROJECTED: decode_projected,
    "marine_acoustic_msgs/msg/RawSonarImage": decode_raw,
    "acoustic_msgs/msg/ProjectedSonarImage": decode_projected,
    "acoustic_msgs/msg/RawSonarImage": decode_raw,
    "acoustic_msgs/msg/SonarImage": decode_sonar_image,
    "oculus_interfaces/msg/Ping": decode_ensta,
    "sonar_oculus/msg/OculusPing": decode_argonaut,
    "sonar_oculus/msg/OculusPingUncompressed": decode_argonaut,
}
"""The decoder of each message type that carries its own geometry."""
PICTURE_TYPES = {IMAGE: decode_image, COMPRESSED_IMAGE: decode_compressed}
"""The decoder of each message type that carries only pixels."""
PING_TYPES = {*SONAR_TYPES, *PICTURE_TYPES}
_OPTICAL_NAME = re.compile(r"optical(_frame|_link)?$", re.IGNORECASE)
# A stated vertical aperture is believed only within these limits, in radians. Some drivers leave it
# at 0, or give it in degrees.
_MIN_APERTURE, _MAX_APERTURE = math.radians(1), math.radians(90)
# The number of an ARIS's `sonar_info` messages that are kept to be matched to images by stamp.
_MAX_SONAR_INFOS = 64


def stamp_of(message: Any) -> int:
    """Returns the stamp of a message's header in nanoseconds."""
    return int(message.header.stamp.sec) * 10**9 + int(message.header.stamp.nanosec)


def header_fields(message: Any) -> dict[str, Any]:
    """Returns the stamp, frame id and vertical aperture of a ping's message, for its `Frame`."""
    widths = getattr(getattr(message, "ping_info", None), "tx_beamwidths", ())
    stated = next(iter(widths), getattr(message, "elevation_beamwidth", 0.0))
    aperture = float(stated) if _MIN_APERTURE <= stated <= _MAX_APERTURE else None
    return {"stamp": stamp_of(message), "frame_id": message.header.frame_id, "aperture": aperture}


class PingDecoder:
    """Decodes the messages of one topic into pings.

    An image takes its geometry from a `CameraInfo` or an ARIS's `SonarInfo` if one was given to
    `note`, and otherwise from the options.
    """

    def __init__(self, options: GeometryOptions) -> None:
        self.set_options(options)
        self._camera_info: Any = None
        self._sonar_infos: deque[Any] = deque(maxlen=_MAX_SONAR_INFOS)

    def set_options(self, options: GeometryOptions) -> None:
        """Uses these options for later pings."""
        self._options, self._build = options, PingBuilder(options)

    def note(self, kind: str, message: Any) -> None:
        """Stores a `CameraInfo` or `SonarInfo` of type `kind`, which gives the images' geometry."""
        if kind == CAMERA_INFO:
            self._camera_info = message
        else:
            self._sonar_infos.append(message)

    def awaits(self, message: Any, info_topics: Collection[str]) -> bool:
        """Returns whether the geometry of this image has yet to arrive.

        `info_topics` holds the types of the topics that are expected to give it.
        """
        if ARIS_INFO in info_topics:
            return stamp_of(message) not in map(stamp_of, list(self._sonar_infos))
        return CAMERA_INFO in info_topics and self._camera_info is None

    def __call__(self, kind: str, message: Any) -> Ping:
        """Returns the ping in a message of type `kind`. An invalid one raises `SonarError`."""
        if kind in SONAR_TYPES:
            return SONAR_TYPES[kind](message, self._options)
        image = PICTURE_TYPES[kind](message)
        if infos := list(self._sonar_infos):
            same = (info for info in reversed(infos) if stamp_of(info) == stamp_of(message))
            return self._with_sonar_info(image, next(same, infos[-1]))
        # REP 118 gives depth the encodings 16UC1 and 32FC1, so mono16 is a picture of echoes.
        is_picture = getattr(message, "encoding", "") == "mono16" and self._options.layout == "auto"
        camera = None if is_picture else self._camera()
        ping = self._build(image, camera, is_depth=is_compressed_depth(message))
        if self._options.axes == "auto" and _OPTICAL_NAME.search(message.header.frame_id):
            return replace(ping, axes=OPTICAL)
        return ping

    def _camera(self) -> Pinhole | None:
        """Returns the intrinsics of the latest `CameraInfo`, or None if there are none."""
        if (info := self._camera_info) is None:
            return None
        matrix = info.k if hasattr(info, "k") else info.K  # ROS 1 spells it with a capital.
        # All zeros stand for a camera that is not calibrated.
        return Pinhole(*(float(matrix[index]) for index in (0, 4, 2, 5))) if matrix[0] else None

    def _with_sonar_info(self, image: np.ndarray, info: Any) -> Ping:
        """Returns an ARIS's image as a ping, with the geometry that its `SonarInfo` gives."""
        start, length, half = info.window_start, info.window_length, info.half_field_of_view
        if not (start >= 0 and length > 0 and half > 0 and math.isfinite(start + length + half)):
            raise SonarError(f"sonar_info gives no window: {start} m, {length} m, {half} degrees")
        is_polar = image.shape == (info.samples_per_beam, info.beams)
        layout = "polar" if is_polar else self._options.layout
        sector = {"fov": 2 * half, "range_min": start, "range_max": start + length}
        return PingBuilder(replace(self._options, sonar=None, layout=layout, **sector))(image)
