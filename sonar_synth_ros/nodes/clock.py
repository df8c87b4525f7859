"""Publishes `/clock`, for the nodes that keep a time of their own."""

from rclpy.node import Node
from rclpy.time import Time
from rosgraph_msgs.msg import Clock


class ClockPublisher:
    """Publishes the time that it is called with, in nanoseconds, on `/clock`."""

    def __init__(self, node: Node) -> None:
        self._publisher = node.create_publisher(Clock, "/clock", 10)

    def __call__(self, nanoseconds: int) -> None:
        self._publisher.publish(Clock(clock=Time(nanoseconds=nanoseconds).to_msg()))
