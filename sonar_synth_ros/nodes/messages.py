"""ROS 2's own message classes, of which only the base packages' are sure to be installed."""

import importlib
from functools import cache
from typing import Any

import numpy as np
from ament_index_python import get_resources
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from ..errors import SonarError
from ..messages.encode.pings import image_fields
from ..messages.topics import is_latched


def native_image(header: Any, pixels: np.ndarray) -> Image:
    """Returns a picture as rclpy's own `Image`. `header` is rclpy's, or has the same fields."""
    fields = image_fields(pixels)
    samples = fields.pop("data")
    message = Image(header=Header(frame_id=header.frame_id), **fields)
    message.header.stamp.sec, message.header.stamp.nanosec = header.stamp.sec, header.stamp.nanosec
    # Filled in place: assigning copies again, or checks byte by byte in Python.
    message.data.frombytes(samples)
    return message


@cache
def installed_class(kind: str) -> Any:
    """None if its package is not there."""
    package, _, name = kind.partition("/msg/")
    # A bag may name any type, and only what ROS lists as a message package is imported.
    if package not in get_resources("rosidl_interfaces"):
        return None
    try:
        return getattr(importlib.import_module(f"{package}.msg"), name, None)
    except ImportError:
        return None


def not_installed(kind: str) -> str:
    package = kind.partition("/")[0]
    return f"the message package {package} is not installed: install or build it, and source it"


def read_message(kind: str, data: bytes) -> Any:
    try:
        return deserialize_message(data, installed_class(kind))
    except Exception:  # Each middleware has errors of its own.
        raise SonarError(f"the message is damaged, or is not a {kind} as we know it") from None


def make_publisher(node: Node, topic: str, kind: str, *, latch: bool = False) -> Publisher:
    """A reliable one, which takes a message or its serialized bytes."""
    if installed_class(kind) is None:
        raise SonarError(not_installed(kind))
    qos = QoSProfile(depth=1 if latch else 10)
    if latch or is_latched(topic):
        qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
    return node.create_publisher(installed_class(kind), topic, qos)
