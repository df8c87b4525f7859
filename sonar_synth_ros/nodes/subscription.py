"""A subscription that takes its type and QoS from the topic's publishers."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from .messages import installed_class, not_installed


class MatchedSubscription:
    """Reliable loses no pings, but hears only the reliable. `receive` takes a type and message."""

    def __init__(
        self, node: Node, topic: str, kinds: Collection[str], receive: Callable[[str, Any], None]
    ) -> None:
        self.topic = node.resolve_topic_name(topic)
        self._node, self._unresolved, self._kinds, self._receive = node, topic, kinds, receive
        self._subscription: Any = None
        self._offer: tuple[str, bool, bool] | None = None

    def close(self) -> None:
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
        self._subscription = self._offer = None

    def follow(self) -> str | None:
        """Catch up with the publishers. Returns why the topic cannot be read, if it cannot."""
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        if not publishers:
            return f"nothing publishes {self.topic}"
        usable = [each for each in publishers if each.topic_type in self._kinds]
        if not usable:
            return f"{self.topic} carries {publishers[0].topic_type}, which is not read"
        kind, offers = min(each.topic_type for each in usable), [e.qos_profile for e in usable]
        if installed_class(kind) is None:
            return f"{self.topic} carries {kind}, but {not_installed(kind)}"
        reliable = all(qos.reliability == ReliabilityPolicy.RELIABLE for qos in offers)
        latched = all(qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in offers)
        if self._offer is None:
            self._subscribe(kind, reliable, latched)
        elif self._offer != (kind, reliable, latched):
            self.close()  # It must be gone before its topic can change type.
        return None

    def _subscribe(self, kind: str, reliable: bool, latched: bool) -> None:
        qos = QoSProfile(
            depth=5,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )
        self._subscription = self._node.create_subscription(
            installed_class(kind), self._unresolved, partial(self._receive, kind), qos
        )
        self._offer = kind, reliable, latched
        self._node.get_logger().info(
            f"reading {self.topic} ({kind}, {'reliable' if reliable else 'best effort'})"
        )
