"""A sonar topic, whatever its type and QoS, served newest ping first on a thread of its own."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.exceptions import InvalidTopicNameException
from rclpy.expand_topic_name import expand_topic_name
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy, qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header

from ..errors import SonarError
from ..io.images import decode_compressed, decode_image
from ..options import GeometryOptions
from ..sonar import Ping, PingBuilder, Pinhole
from .throttle import Throttle

_TYPES = {"sensor_msgs/msg/Image": Image, "sensor_msgs/msg/CompressedImage": CompressedImage}
_PATIENCE = 2.5


class PingSource:
    def __init__(
        self,
        node: Node,
        topic: str,
        options: GeometryOptions,
        serve: Callable[[Header, Ping], None],
    ) -> None:
        try:
            expand_topic_name(topic, node.get_name(), node.get_namespace())
            self._topic = node.resolve_topic_name(topic)
        except (InvalidTopicNameException, RuntimeError, ValueError):
            raise SonarError(
                f"topic {topic!r} is not a valid ROS name, such as /sonar/image"
            ) from None
        self._node, self._given_topic, self._serve = node, topic, serve
        self._warn = Throttle(node.get_logger().warning)
        self._build_ping = PingBuilder(options)
        self._camera: Pinhole | None = None
        # Where UWSim and image_transport put a depth camera's calibration.
        for name in {f"{self._topic}_info", f"{self._topic.rpartition('/')[0]}/camera_info"}:
            node.create_subscription(CameraInfo, name, self._calibrate, qos_profile_sensor_data)
        self._subscription: Any = None
        self._offer: tuple[str, bool, bool] | None = None
        self._last_seen = time.monotonic()
        self._newest: Any = None
        self._closed = False
        self._changed = threading.Condition()
        self._worker = threading.Thread(target=self._work, daemon=True)
        self._worker.start()
        # Steady time, since simulated time stands still until something plays.
        node.create_timer(
            0.1, self._follow_publishers, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._worker.join()

    def _follow_publishers(self) -> None:
        """Match the publishers: reliable loses no pings, but hears only the reliable."""
        publishers = self._node.get_publishers_info_by_topic(self._topic)
        usable = [each for each in publishers if each.topic_type in _TYPES]
        if not usable:
            if time.monotonic() - self._last_seen > _PATIENCE:
                self._last_seen = time.monotonic()
                self._warn(self._absence([each.topic_type for each in publishers]))
            return
        self._last_seen = time.monotonic()
        offers = [each.qos_profile for each in usable]
        reliable = all(qos.reliability == ReliabilityPolicy.RELIABLE for qos in offers)
        latched = all(qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in offers)
        kind = min(each.topic_type for each in usable)
        if (kind, reliable, latched) == self._offer:
            return
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
            self._subscription = self._offer = None
            return  # The old subscription must be gone before its topic can change type.
        qos = QoSProfile(
            depth=5,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )
        self._subscription = self._node.create_subscription(
            _TYPES[kind], self._given_topic, self._receive, qos
        )
        self._offer = kind, reliable, latched
        self._node.get_logger().info(
            f"reading {self._topic} ({kind}, {'reliable' if reliable else 'best effort'})"
        )

    def _absence(self, other_types: list[str]) -> str:
        node = self._node
        own = dict(
            node.get_publisher_names_and_types_by_node(node.get_name(), node.get_namespace())
        )
        candidates = [
            name
            for name, types in node.get_topic_names_and_types()
            if name not in (*own, self._topic) and _TYPES.keys() & types
        ]
        problem = (
            f"{self._topic} carries {other_types[0]}, not Image or CompressedImage"
            if other_types
            else f"nothing publishes {self._topic}"
        )
        if candidates:
            return f"{problem}: set topic:= to one of {', '.join(candidates)}"
        return (
            f"{problem}, and no image topic is in sight: start the driver, or check ROS_DOMAIN_ID"
        )

    def _calibrate(self, info: CameraInfo) -> None:
        try:
            self._camera = Pinhole(*(float(info.k[index]) for index in (0, 4, 2, 5)))
        except SonarError as error:
            self._warn(f"bad CameraInfo: {error}")

    def _receive(self, message: Any) -> None:
        with self._changed:
            skipped, self._newest = self._newest is not None, message
            self._changed.notify()
        if skipped:
            self._warn("skipped a ping for a newer one: they arrive faster than they are served")

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._closed or self._newest is not None)
                if self._closed:
                    return
                message, self._newest = self._newest, None
            try:
                decode = decode_image if isinstance(message, Image) else decode_compressed
                self._serve(message.header, self._build_ping(decode(message), self._camera))
            except Exception as error:  # The node outlives any message.
                cause = error if isinstance(error, SonarError) else repr(error)
                self._warn(f"bad ping on {self._topic}: {cause}")
