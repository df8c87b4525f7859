"""Reads a sonar topic of any type and QoS, and processes its newest ping on a worker thread."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

from rclpy.node import Node

from ...errors import SonarError
from ...messages.decode.decoder import PING_TYPES, PingDecoder, header_fields
from ...messages.topics import Topics, info_topics
from ...settings.options import GeometryOptions
from ...sonar import Frame
from ..messages import read_message
from ..throttle import Throttle
from .discovery import TopicFollower
from .subscription import MatchedSubscription, Subscriptions

# A picture waits this many seconds for its geometry, which a driver may publish just after it.
_GEOMETRY_WAIT = 0.1


class PingSource:
    """Subscribes to a sonar topic, and calls `on_frame` with each ping on a thread of its own.

    A ping that is still waiting when a newer one arrives is dropped. Without a `topic`, the only
    sonar topic that is published is taken. `on_graph` is as for `TopicFollower`.
    """

    def __init__(
        self,
        node: Node,
        topic: str | None,
        options: GeometryOptions,
        on_frame: Callable[[Frame], None],
        on_graph: Callable[[str, Topics], None] | None = None,
    ) -> None:
        self._node, self._on_frame, self._on_graph = node, on_frame, on_graph
        self.decoder = PingDecoder(options)
        self.counts: Counter[str] = Counter(received=0, answered=0, dropped=0, bad=0)
        """The numbers of pings that were received, processed (`answered`), dropped and bad."""
        self.last_error = ""
        self.last_received = self.last_answered = time.monotonic()
        self._warn = Throttle(node.get_logger().warning)
        self._newest: tuple[str, bytes, int] | None = None
        """The waiting ping's type, its bytes, and its monotonic time of arrival in nanoseconds."""
        self._closed = False
        self._changed = threading.Condition()
        self._info_topics = Subscriptions(node, self._receive_companion, self._warn)
        self.follower = TopicFollower(node, topic, self._subscribe, self._follow, self._warn)
        self._worker = threading.Thread(target=self._work, daemon=True)
        self._worker.start()

    def close(self) -> None:
        """Unsubscribes and ends the thread. `on_frame` is not called once this has returned."""
        self.follower.close()
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._worker.join()

    def _subscribe(self, topic: str) -> MatchedSubscription:
        return MatchedSubscription(self._node, topic, PING_TYPES, self._receive, on_lost=self._lost)

    def _follow(self, topic: str, topics: Topics) -> None:
        self._info_topics.follow(info_topics(topic, topics))
        if self._on_graph:
            self._on_graph(topic, topics)

    def _receive_companion(self, _topic: str, kind: str, message: Any) -> None:
        """Gives the decoder a message that a driver publishes beside its pings."""
        with self._changed:
            self.decoder.note(kind, message)
            self._changed.notify()

    def _lost(self, count: int) -> None:
        """Counts the pings that the middleware reports as lost, and warns of them."""
        self.counts["dropped"] += count
        self._warn(f"{count} pings were lost on their way: see the manual on QoS")

    def _receive(self, kind: str, data: bytes) -> None:
        self.last_received = time.monotonic()
        self.counts["received"] += 1
        with self._changed:
            skipped, self._newest = self._newest is not None, (kind, data, time.monotonic_ns())
            self._changed.notify()
        if skipped:
            self.counts["dropped"] += 1
            self._warn("skipped a ping for a newer one: they arrive faster than they are served")

    def _wait_for_ping(self) -> tuple[str, bytes, int] | None:
        """Waits for a ping and takes it, or returns None once the source is closed."""
        with self._changed:
            self._changed.wait_for(lambda: self._closed or self._newest is not None)
            taken, self._newest = self._newest, None
        return None if self._closed else taken

    def _read(self, kind: str, data: bytes, received: int) -> Frame:
        message = read_message(kind, data)
        with self._changed:
            self._changed.wait_for(
                lambda: not self.decoder.awaits(message, self._info_topics.kinds), _GEOMETRY_WAIT
            )
        index = self.counts["answered"]
        ping, header = self.decoder(kind, message), header_fields(message)
        return Frame(ping, name=index, index=index, received=received, **header)

    def _work(self) -> None:
        while taken := self._wait_for_ping():
            try:
                self._on_frame(self._read(*taken))
                self.counts["answered"] += 1
                self.last_answered = time.monotonic()
            except Exception as error:  # No message may stop the node.
                self.last_error = str(error) if isinstance(error, SonarError) else repr(error)
                self.counts["bad"] += 1
                self._warn(f"bad ping on {self.follower.topic}: {self.last_error}")
