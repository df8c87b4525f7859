"""One topic's messages as pings. They are read by field alone, so rclpy's and rosbags' both do."""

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
PICTURE_TYPES = {IMAGE: decode_image, COMPRESSED_IMAGE: decode_compressed}
_OPTICAL_NAME = re.compile(r"optical(_frame|_link)?$", re.IGNORECASE)
PING_TYPES = {*SONAR_TYPES, *PICTURE_TYPES}


def stamp_of(message: Any) -> int:
    """In nanoseconds."""
    return int(message.header.stamp.sec) * 10**9 + int(message.header.stamp.nanosec)


def header_fields(message: Any) -> dict[str, Any]:
    """Returns the stamp, frame id and vertical aperture of a ping's message, for its `Frame`."""
    widths = getattr(getattr(message, "ping_info", None), "tx_beamwidths", ())
    stated = next(iter(widths), getattr(message, "elevation_beamwidth", 0.0))
    # Some drivers leave the aperture at 0, or give it in degrees.
    aperture = float(stated) if math.radians(1) <= stated <= math.radians(90) else None
    return {"stamp": stamp_of(message), "frame_id": message.header.frame_id, "aperture": aperture}


class PingDecoder:
    def __init__(self, options: GeometryOptions) -> None:
        self.adopt(options)
        self._camera_info: Any = None
        self._sonar_infos: deque[Any] = deque(maxlen=64)

    def adopt(self, options: GeometryOptions) -> None:
        self._options, self._build = options, PingBuilder(options)

    def note(self, kind: str, message: Any) -> None:
        """Take in a message from a topic that tells the pictures' geometry."""
        if kind == CAMERA_INFO:
            self._camera_info = message
        else:
            self._sonar_infos.append(message)

    def awaits(self, message: Any, companions: Collection[str]) -> bool:
        """Whether a message of one of these types is yet to tell this picture's geometry."""
        if ARIS_INFO in companions:
            return stamp_of(message) not in map(stamp_of, list(self._sonar_infos))
        return CAMERA_INFO in companions and self._camera_info is None

    def __call__(self, kind: str, message: Any) -> Ping:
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
        if (info := self._camera_info) is None:
            return None
        matrix = info.k if hasattr(info, "k") else info.K  # As ROS 1 spells it.
        # All zeros stand for a camera that is not calibrated.
        return Pinhole(*(float(matrix[index]) for index in (0, 4, 2, 5))) if matrix[0] else None

    def _with_sonar_info(self, image: np.ndarray, info: Any) -> Ping:
        start, length, half = info.window_start, info.window_length, info.half_field_of_view
        if not (start >= 0 and length > 0 and half > 0 and math.isfinite(start + length + half)):
            raise SonarError(f"sonar_info gives no window: {start} m, {length} m, {half} degrees")
        is_polar = image.shape == (info.samples_per_beam, info.beams)
        options = replace(
            self._options,
            sonar=None,
            layout="polar" if is_polar else self._options.layout,
            fov=2 * half,
            range_min=start,
            range_max=start + length,
        )
        return PingBuilder(options)(image)
