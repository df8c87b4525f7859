"""Builds the fields that many messages share. `typestore.serialize` turns a message into bytes."""

from collections.abc import Sequence
from types import SimpleNamespace as Message
from typing import Any, NamedTuple

import numpy as np

from ...navigation.pose import quaternion_of
from ...sonar import Frame

NO_COVARIANCE = np.zeros(36)
IDENTITY = Message(x=0.0, y=0.0, z=0.0, w=1.0)
"""The `Quaternion` of no rotation."""


class Outgoing(NamedTuple):
    """A message to publish or record, with its topic and, as `kind`, the name of its type."""

    topic: str
    kind: str
    message: Any


def time_message(nanoseconds: int) -> Message:
    """Returns nanoseconds as a `Time` or a `Duration`."""
    return Message(sec=nanoseconds // 10**9, nanosec=nanoseconds % 10**9)


def header_message(stamp: int, frame_id: str) -> Message:
    """Returns a `Header` with this stamp in nanoseconds."""
    return Message(stamp=time_message(stamp), frame_id=frame_id)


def frame_header(frame: Frame) -> Message:
    """Returns the header for messages about a frame, which is that of its ping."""
    return header_message(frame.time if frame.stamp is None else frame.stamp, frame.frame_id)


def vector_message(values: Sequence[float] | np.ndarray) -> Message:
    """Returns x, y and z as a `Vector3` or a `Point`."""
    return Message(x=values[0], y=values[1], z=values[2])


def pose_message(position: Sequence[float] | np.ndarray, rotation: Message = IDENTITY) -> Message:
    """Returns a `Pose` from a position and a `Quaternion`."""
    return Message(position=vector_message(position), orientation=rotation)


def quat_message(rotation: np.ndarray) -> Message:
    """Returns a (3, 3) rotation matrix as a `Quaternion`."""
    x, y, z, w = quaternion_of(rotation)
    return Message(x=x, y=y, z=z, w=w)
