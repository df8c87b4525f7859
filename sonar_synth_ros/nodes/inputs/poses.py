"""Subscribes to the vehicle's transforms, odometry and satellite fixes."""

from rclpy.node import Node

from ...messages.decode.poses import PoseDecoder
from ...messages.topics import Topics
from ...navigation.navigator import Navigator
from ...settings.options import TrackOptions
from ..throttle import Throttle
from .discovery import resolved_topic
from .subscription import Subscriptions


class LivePoses:
    """Feeds a navigator from live topics.

    No ping waits for its pose, since the navigator extrapolates the latest motion to its stamp.
    """

    def __init__(self, node: Node, navigator: Navigator, options: TrackOptions) -> None:
        names = {
            option: resolved_topic(node, topic)
            for option in ("odometry_topic", "fix_topic")
            if (topic := getattr(options, option))
        }
        self._trees = {node.resolve_topic_name(name) for name in ("/tf", "/tf_static")}
        warn = Throttle(node.get_logger().warning)
        self._navigator = navigator
        self._decode = PoseDecoder(navigator, options.changed(**names), warn)
        self._subscriptions = Subscriptions(node, self._decode, warn)

    @property
    def problems(self) -> list[str]:
        """The reasons why pings cannot be given a pose, or a latitude and longitude."""
        problems = *self._decode.missing, self._navigator.problem, self._navigator.fix_problem
        return [each for each in problems if each]

    def follow(self, ping_topic: str, topics: Topics) -> None:
        """Subscribes to those of the published topics that go with the sonar's."""
        self._subscriptions.follow(self._decode.topics(topics, ping_topic, self._trees))
