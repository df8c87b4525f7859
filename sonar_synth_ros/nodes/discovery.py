"""Finding the sonar's topic, and those that tell its geometry, and staying subscribed to them."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from rclpy.exceptions import InvalidTopicNameException
from rclpy.expand_topic_name import expand_topic_name
from rclpy.node import Node

from ..errors import SonarError
from ..io.decoder import PING_TYPES
from ..io.topics import Topics, candidates, companions, is_camera, sonar_topics
from .running import steady_timer
from .subscription import MatchedSubscription

# Seconds: for a second sonar to be discovered, and before a silence is reported.
_SETTLING, _PATIENCE = 1.0, 2.5
_OWN_INPUT = "image"

Receiver = Callable[[str, Any], None]


class TopicFollower:
    def __init__(
        self,
        node: Node,
        topic: str | None,
        on_ping: Receiver,
        on_geometry: Receiver,
        warn: Callable[[str], None],
    ) -> None:
        self._node, self._on_ping, self._on_geometry, self._warn = node, on_ping, on_geometry, warn
        self._own_input = expand_topic_name(_OWN_INPUT, node.get_name(), node.get_namespace())
        if node.resolve_topic_name(_OWN_INPUT) != self._own_input:  # It is remapped.
            topic = topic or _OWN_INPUT
        self._is_given = topic is not None
        self._pings = self._subscribe(topic) if topic else None
        self._others: dict[str, MatchedSubscription] = {}
        self.companion_kinds: set[str] = set()
        self._started = self._last_heard = time.monotonic()
        steady_timer(node, 0.1, self._follow)

    @property
    def topic(self) -> str | None:
        return self._pings.topic if self._pings else None

    def _subscribe(self, topic: str) -> MatchedSubscription:
        try:
            expand_topic_name(topic, self._node.get_name(), self._node.get_namespace())
            return MatchedSubscription(self._node, topic, PING_TYPES, self._on_ping)
        except (InvalidTopicNameException, RuntimeError, ValueError):
            raise SonarError(
                f"topic {topic!r} is not a valid ROS name, such as /sonar/image"
            ) from None

    def _published(self) -> Topics:
        node = self._node
        topics = {name: min(kinds) for name, kinds in node.get_topic_names_and_types()}
        return {name: kind for name, kind in topics.items() if node.count_publishers(name)}

    def _choices(self, topics: Topics) -> list[str]:
        """Failing a sonar's topic, `image` in a namespace of the node's own is meant for it."""
        own = self._own_input
        is_meant = own in candidates(topics) and own != f"/{_OWN_INPUT}"
        return sonar_topics(topics) or [own] * (is_meant and not is_camera(own, topics))

    def _follow(self) -> None:
        now, topics = time.monotonic(), self._published()
        problem: str | None = "no topic is given, and none has a sonar's type"
        if not self._is_given:
            choices = self._choices(topics)
            if len(choices) > 1:
                problem = "no topic is given, and there are several sonars"
            if len(choices) == 1 and choices != [self.topic] and now - self._started > _SETTLING:
                if self._pings:
                    self._pings.close()
                self._pings = self._subscribe(choices[0])
        if self._pings:
            self._follow_companions(companions(self._pings.topic, topics))
            problem = self._pings.follow()
        if problem is None:
            self._last_heard = now
        elif now - self._last_heard > _PATIENCE:
            self._last_heard = now
            self._warn(f"{problem}; {self._advice(topics)}")

    def _follow_companions(self, wanted: Topics) -> None:
        for name in self._others.keys() - wanted.keys():
            self._others.pop(name).close()
        heard = set()
        for name, kind in wanted.items():
            if name not in self._others:
                self._others[name] = MatchedSubscription(
                    self._node, name, [kind], self._on_geometry
                )
            if problem := self._others[name].follow():
                self._warn(problem)
            else:
                heard.add(kind)
        self.companion_kinds = heard

    def _advice(self, topics: Topics) -> str:
        if others := [name for name in candidates(topics) if name != self.topic]:
            return f"set topic:= to one of {', '.join(others)}"
        return "no other sonar or image topic is in sight: start the driver, or check ROS_DOMAIN_ID"
