"""The vehicle's poses and fixes, live."""

from __future__ import annotations

import threading
from dataclasses import replace
from typing import Any

from rclpy.node import Node

from ..io.navigation import Navigation
from ..io.topics import Topics
from ..options import TrackOptions
from ..sonar import Ping
from ..track import Place
from .discovery import resolved_topic
from .source import Arrival
from .subscription import Subscriptions
from .throttle import Throttle


class LivePoses:
    """No ping waits for its pose: the latest motion is continued to its stamp."""

    def __init__(self, node: Node, options: TrackOptions) -> None:
        names: dict[str, Any] = {
            option: resolved_topic(node, topic)
            for option in ("odometry_topic", "fix_topic")
            if (topic := getattr(options, option))
        }
        self._trees = {node.resolve_topic_name(name) for name in ("/tf", "/tf_static")}
        warn = Throttle(node.get_logger().warning)
        self._navigation = Navigation(replace(options, **names), warn)
        self._subscriptions = Subscriptions(node, self._note, warn)
        self._lock = threading.Lock()

    @property
    def problems(self) -> list[str]:
        with self._lock:
            navigation = self._navigation
            return list(
                filter(None, [*navigation.missing, navigation.problem, navigation.fix_problem])
            )

    def follow(self, ping_topic: str, topics: Topics) -> None:
        self._subscriptions.follow(self._navigation.topics(topics, ping_topic, self._trees))

    def _note(self, topic: str, kind: str, message: Any) -> None:
        with self._lock:
            self._navigation.note(topic, kind, message)

    def upright(self, arrival: Arrival) -> Ping:
        with self._lock:
            return self._navigation.upright(arrival.ping, arrival.header.frame_id, arrival.stamp)

    def place(self, arrival: Arrival) -> Place | None:
        with self._lock:
            return self._navigation.place(arrival.header.frame_id, arrival.stamp, arrival.ping.axes)
