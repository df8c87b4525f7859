"""Builds the fields that many messages share. `typestore.serialize` turns a message into bytes."""

from collections.abc import Sequence
from types import SimpleNamespace as Message
from typing import Any, NamedTuple

import numpy as np

from ...navigation.pose import quaternion_of
from ...sonar import Frame

NO_COVARIANCE = np.zeros(36)
NO_TURN = Message(x=0.0, y=0.0, z=0.0, w=1.0)


class Outgoing(NamedTuple):
    topic: str
    kind: str
    message: Any


def time_message(nanoseconds: int) -> Message:
    return Message(sec=nanoseconds // 10**9, nanosec=nanoseconds % 10**9)


def header_message(stamp: int, frame_id: str) -> Message:
    return Message(stamp=time_message(stamp), frame_id=frame_id)


def frame_header(frame: Frame) -> Message:
    """Returns the header for messages about a frame, which is that of its ping."""
    return header_message(frame.time if frame.stamp is None else frame.stamp, frame.frame_id)


def vector_message(values: Sequence[float] | np.ndarray) -> Message:
    return Message(x=values[0], y=values[1], z=values[2])


def pose_message(position: Sequence[float] | np.ndarray, turn: Message = NO_TURN) -> Message:
    return Message(position=vector_message(position), orientation=turn)


def turn_message(rotation: np.ndarray) -> Message:
    x, y, z, w = quaternion_of(rotation)
    return Message(x=x, y=y, z=z, w=w)
