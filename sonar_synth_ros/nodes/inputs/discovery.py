"""Finds the sonar's topic, and keeps a node subscribed to it."""

import time
from collections.abc import Callable

from rclpy.exceptions import InvalidTopicNameException
from rclpy.expand_topic_name import expand_topic_name
from rclpy.node import Node

from ...errors import SonarError
from ...messages.topics import Topics, candidates, is_camera, sibling, sonar_topics
from ..running import steady_timer
from .subscription import MatchedSubscription

# A topic is chosen only after this many seconds, so that a second sonar can be discovered first.
_DISCOVERY_TIME = 1.0
# A problem is reported once it has lasted this many seconds.
_WARNING_DELAY = 2.5
# The ROS graph is polled at the first period, in seconds. The second period takes over once there
# is no problem, and the graph has not changed for `_STABLE_TIME` seconds.
_FAST_PERIOD, _SLOW_PERIOD, _STABLE_TIME = 0.1, 2.0, 5.0
# This is the input topic in the node's own namespace, which a user may remap.
_OWN_INPUT = "image"


def resolved_topic(node: Node, topic: str) -> str:
    """Returns a topic's full name after remapping, or raises `SonarError` if it is not valid."""
    try:
        expand_topic_name(topic, node.get_name(), node.get_namespace())
        return str(node.resolve_topic_name(topic))
    except (InvalidTopicNameException, RuntimeError, ValueError):
        raise SonarError(f"topic {topic!r} is not a valid ROS name, such as /sonar/image") from None


class TopicFollower:
    """Polls the ROS graph to keep a subscription to the sonar's topic.

    Without a `topic`, it takes the only sonar topic that is published. `subscribe` makes the
    subscription to a topic. At each poll, `on_graph` is called with the sonar's topic and all the
    published topics. `warn` is called while no pings can be received.
    """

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
        self._started = self._problem_since = time.monotonic()
        self.problem: str | None = None
        """The reason why no pings can be received, if there is one."""
        self._seen: tuple[Topics, str | None] = {}, None
        self._changed = self._started
        self._timer = steady_timer(node, _FAST_PERIOD, self._poll)

    @property
    def topic(self) -> str | None:
        """The full name of the sonar's topic, or None until one is chosen."""
        return self._pings.topic if self._pings else None

    def close(self) -> None:
        """Stops polling and unsubscribes. `on_graph` is called once more, with no topics."""
        self._node.destroy_timer(self._timer)
        self._on_graph(self._own_input, {})
        if self._pings:
            self._pings.close()

    def _published(self) -> Topics:
        """Returns the type of each topic that has a publisher."""
        node = self._node
        topics = {name: min(kinds) for name, kinds in node.get_topic_names_and_types()}
        return {name: kind for name, kind in topics.items() if node.count_publishers(name)}

    def _choices(self, topics: Topics) -> list[str]:
        """Returns the topics that could be the sonar's.

        Sonar topics in the node's own namespace are preferred to others. If there are no sonar
        topics, `image` in that namespace is taken, unless it is a camera's or the namespace is the
        root.
        """
        own, sonars = self._own_input, sonar_topics(topics)
        is_meant = own in candidates(topics) and own != f"/{_OWN_INPUT}"
        beside = [name for name in sonars if name.startswith(sibling(own, ""))]
        return beside or sonars or [own] * (is_meant and not is_camera(own, topics))

    def _poll(self) -> None:
        now, topics = time.monotonic(), self._published()
        problem: str | None = "no topic is given, and none has a sonar's type"
        if not self._is_given:
            choices = self._choices(topics)
            if len(choices) > 1:
                problem = "no topic is given, and there are several sonars"
            has_settled = now - self._started > _DISCOVERY_TIME
            if len(choices) == 1 and choices != [self.topic] and has_settled:
                if self._pings:
                    self._pings.close()
                self._pings = self._subscribe(choices[0])
        self._on_graph(self.topic or self._own_input, topics)
        if self._pings:
            problem = self._pings.follow()
        self.problem = problem
        if (topics, problem) != self._seen or (self._pings and not self._pings.is_open):
            self._seen, self._changed = (topics, problem), now
        is_stable = problem is None and now - self._changed > _STABLE_TIME
        self._timer.timer_period_ns = round(1e9 * (_SLOW_PERIOD if is_stable else _FAST_PERIOD))
        if problem is None:
            self._problem_since = now
        elif now - self._problem_since > _WARNING_DELAY:
            self._problem_since = now
            self._warn(f"{problem}; {self._advice(topics)}")

    def _advice(self, topics: Topics) -> str:
        if others := [name for name in candidates(topics) if name != self.topic]:
            return f"set topic:= to one of {', '.join(others)}"
        return "no other sonar or image topic is in sight: start the driver, or check ROS_DOMAIN_ID"
