"""Finding the sonar's topic, and staying subscribed to it."""

import time
from collections.abc import Callable

from rclpy.exceptions import InvalidTopicNameException
from rclpy.expand_topic_name import expand_topic_name
from rclpy.node import Node

from ...errors import SonarError
from ...messages.topics import Topics, candidates, is_camera, sibling, sonar_topics
from ..running import steady_timer
from .subscription import MatchedSubscription

# Seconds: for a second sonar to be discovered, and before a silence is reported.
_SETTLING, _PATIENCE = 1.0, 2.5
# Seconds between looks at the graph: while it changes, and once it has been still for a while.
_BUSY_PERIOD, _CALM_PERIOD, _STILL = 0.1, 2.0, 5.0
_OWN_INPUT = "image"


def resolved_topic(node: Node, topic: str) -> str:
    try:
        expand_topic_name(topic, node.get_name(), node.get_namespace())
        return str(node.resolve_topic_name(topic))
    except (InvalidTopicNameException, RuntimeError, ValueError):
        raise SonarError(f"topic {topic!r} is not a valid ROS name, such as /sonar/image") from None


class TopicFollower:
    """`on_graph` is given the sonar's topic and every published one, each time that it looks."""

    def __init__(
        self,
        node: Node,
        topic: str | None,
        subscribe: Callable[[str], MatchedSubscription],
        on_graph: Callable[[str, Topics], None],
        warn: Callable[[str], None],
    ) -> None:
        self._node, self._subscribe, self._on_graph, self._warn = node, subscribe, on_graph, warn
        self._own_input = expand_topic_name(_OWN_INPUT, node.get_name(), node.get_namespace())
        if node.resolve_topic_name(_OWN_INPUT) != self._own_input:  # It is remapped.
            topic = topic or _OWN_INPUT
        self._is_given = bool(topic and resolved_topic(node, topic))
        self._pings = subscribe(topic) if topic else None
        self._started = self._last_heard = time.monotonic()
        self.problem: str | None = None
        """Why no pings can be heard."""
        self._seen: tuple[Topics, str | None] = {}, None
        self._changed = self._started
        self._timer = steady_timer(node, _BUSY_PERIOD, self._follow)

    @property
    def topic(self) -> str | None:
        return self._pings.topic if self._pings else None

    def close(self) -> None:
        self._node.destroy_timer(self._timer)
        self._on_graph(self._own_input, {})
        if self._pings:
            self._pings.close()

    def _published(self) -> Topics:
        node = self._node
        topics = {name: min(kinds) for name, kinds in node.get_topic_names_and_types()}
        return {name: kind for name, kind in topics.items() if node.count_publishers(name)}

    def _choices(self, topics: Topics) -> list[str]:
        """A sonar in the node's own namespace comes first. Failing any, so does `image` there."""
        own, sonars = self._own_input, sonar_topics(topics)
        is_meant = own in candidates(topics) and own != f"/{_OWN_INPUT}"
        beside = [name for name in sonars if name.startswith(sibling(own, ""))]
        return beside or sonars or [own] * (is_meant and not is_camera(own, topics))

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
        self._on_graph(self.topic or self._own_input, topics)
        if self._pings:
            problem = self._pings.follow()
        self.problem = problem
        if (topics, problem) != self._seen or (self._pings and not self._pings.is_open):
            self._seen, self._changed = (topics, problem), now
        is_calm = problem is None and now - self._changed > _STILL
        self._timer.timer_period_ns = round(1e9 * (_CALM_PERIOD if is_calm else _BUSY_PERIOD))
        if problem is None:
            self._last_heard = now
        elif now - self._last_heard > _PATIENCE:
            self._last_heard = now
            self._warn(f"{problem}; {self._advice(topics)}")

    def _advice(self, topics: Topics) -> str:
        if others := [name for name in candidates(topics) if name != self.topic]:
            return f"set topic:= to one of {', '.join(others)}"
        return "no other sonar or image topic is in sight: start the driver, or check ROS_DOMAIN_ID"
