"""Provides subscriptions that take their type and QoS from the topic's publishers."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import SubscriptionEventCallbacks

from ...errors import SonarError
from ...messages.topics import Topics, is_latched
from ..messages import installed_class, not_installed, read_message


class MatchedSubscription:
    """A subscription whose type and QoS match those of its topic's publishers.

    It is reliable only if every publisher is. A reliable subscription loses no pings, but receives
    nothing from a best-effort publisher.

    `kinds` lists the message types that are accepted. `receive` is called with a message's type and
    its serialised bytes, so that a damaged message cannot stop the executor. `on_lost` is called
    with a count of messages that never arrived.
    """

    def __init__(
        self,
        node: Node,
        topic: str,
        kinds: Collection[str],
        receive: Callable[[str, bytes], None],
        *,
        depth: int = 5,
        on_lost: Callable[[int], None] | None = None,
    ) -> None:
        self._depth, self._on_lost = depth, on_lost
        self.topic = node.resolve_topic_name(topic)
        self._node, self._unresolved, self._kinds, self._receive = node, topic, kinds, receive
        self._subscription: Any = None
        self._offer: tuple[str, bool, bool] | None = None

    @property
    def is_open(self) -> bool:
        """Whether the topic is subscribed to at present."""
        return self._subscription is not None

    def close(self) -> None:
        """Unsubscribes, until the next call of `follow`."""
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
        self._subscription = self._offer = None

    def follow(self) -> str | None:
        """Matches the subscription to the present publishers, and must be called regularly.

        Returns the reason why the topic cannot be read, or None if it can.
        """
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
        # A static transform is sent once, so it is lost unless the subscription is latched too.
        enough = any if is_latched(self.topic) else all
        latched = enough(qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in offers)
        if self._offer is None:
            self._subscribe(kind, reliable, latched)
        elif self._offer != (kind, reliable, latched):
            self.close()  # The old subscription must be gone before its topic can change type.
        return None

    def _subscribe(self, kind: str, reliable: bool, latched: bool) -> None:
        qos = QoSProfile(
            depth=self._depth,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )
        events = None
        if on_lost := self._on_lost:
            events = SubscriptionEventCallbacks(
                message_lost=lambda event: on_lost(event.total_count_change)
            )
        receive = partial(self._receive, kind)
        self._subscription = self._node.create_subscription(
            installed_class(kind), self._unresolved, receive, qos, raw=True, event_callbacks=events
        )
        self._offer = kind, reliable, latched
        policy = "reliable" if reliable else "best effort"
        self._node.get_logger().info(f"reading {self.topic} ({kind}, {policy})")


class Subscriptions:
    """Subscribes to a changing set of topics that carry small messages.

    `receive` is called with the topic, the type and the deserialised message.
    """

    def __init__(
        self, node: Node, receive: Callable[[str, str, Any], None], warn: Callable[[str], None]
    ) -> None:
        self._node, self._receive, self._warn = node, receive, warn
        self._open: dict[str, MatchedSubscription] = {}
        self.kinds: set[str] = set()
        """The message types of the topics that can be read at present."""

    def _read(self, topic: str, kind: str, data: bytes) -> None:
        try:
            self._receive(topic, kind, read_message(kind, data))
        except SonarError as error:
            self._warn(f"bad message on {topic}: {error}")

    def follow(self, wanted: Topics) -> None:
        """Subscribes to the `wanted` topics, given with their types, and drops all others."""
        for name in self._open.keys() - wanted.keys():
            self._open.pop(name).close()
        readable = set()
        for name, kind in wanted.items():
            if name not in self._open:
                read = partial(self._read, name)
                self._open[name] = MatchedSubscription(self._node, name, [kind], read, depth=100)
            if problem := self._open[name].follow():
                self._warn(problem)
            else:
                readable.add(kind)
        self.kinds = readable
