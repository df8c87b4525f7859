"""Finds and uses rclpy's message classes, of which only the base packages' are surely installed."""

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
from ..messages.topics import Topics, is_latched


def native_image(header: Any, pixels: np.ndarray) -> Image:
    """Returns a picture as rclpy's own `Image`. `header` is rclpy's, or has the same fields."""
    fields = image_fields(pixels)
    samples = fields.pop("data")
    message = Image(header=Header(frame_id=header.frame_id), **fields)
    message.header.stamp.sec, message.header.stamp.nanosec = header.stamp.sec, header.stamp.nanosec
    # The data is filled in place, since assigning it would copy it, or check each byte in Python.
    message.data.frombytes(samples)
    return message


@cache
def installed_class(kind: str) -> Any:
    """Returns rclpy's class for a type such as `sensor_msgs/msg/Image`, or None if it is absent."""
    package, _, name = kind.partition("/msg/")
    # A bag may name any type, and only what ROS lists as a message package is imported.
    if package not in get_resources("rosidl_interfaces"):
        return None
    try:
        return getattr(importlib.import_module(f"{package}.msg"), name, None)
    except ImportError:
        return None


def not_installed(kind: str) -> str:
    """Returns the advice for a user who lacks the package of this message type."""
    package = kind.partition("/")[0]
    return f"the message package {package} is not installed: install or build it, and source it"


def read_message(kind: str, data: bytes) -> Any:
    """Deserialises a message of the type `kind`, or raises `SonarError` if it is damaged."""
    try:
        return deserialize_message(data, installed_class(kind))
    except Exception:  # Each middleware has errors of its own.
        raise SonarError(f"the message is damaged, or is not a {kind} as we know it") from None


def make_publisher(node: Node, topic: str, kind: str, *, latch: bool = False) -> Publisher:
    """Returns a reliable publisher, which takes a message or its serialised bytes.

    It is transient-local if `latch` is set, or if the topic is one that is always latched. Raises
    `SonarError` if the message type is not installed.
    """
    if installed_class(kind) is None:
        raise SonarError(not_installed(kind))
    qos = QoSProfile(depth=1 if latch else 10)
    if latch or is_latched(topic):
        qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
    return node.create_publisher(installed_class(kind), topic, qos)


def make_publishers(node: Node, kinds: Topics) -> dict[str, Publisher]:
    """Returns a publisher for each topic, given the topics' message types."""
    return {topic: make_publisher(node, topic, kind) for topic, kind in kinds.items()}
