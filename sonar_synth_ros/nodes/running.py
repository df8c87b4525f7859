"""Parameters, start-up and shutdown, for every node."""

from __future__ import annotations

import signal
from collections.abc import Callable, Collection
from typing import TypeVar

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.duration import Duration
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from ..options import Options

Chosen = TypeVar("Chosen", bound=Options)


class SonarNode(Node):
    finished = False

    def finish(self) -> None:
        """Stop, once the subscribers have what was published."""
        for publisher in self.publishers:
            publisher.wait_for_all_acked(Duration(seconds=1))
        self.finished = True

    def declare_options(self, options: type[Chosen], changeable: Collection[str] = ()) -> Chosen:
        values = {}
        for option in options.declared():
            # Dynamic typing lets 130 stand for 130.0, and an unknown value stay unset.
            descriptor = ParameterDescriptor(
                description=option.help,
                read_only=option.name not in changeable,
                dynamic_typing=True,
            )
            values[option.name] = self.declare_parameter(
                option.name, option.default, descriptor
            ).value
        return options(**values)


def steady_timer(node: Node, period: float, callback: Callable[[], None]) -> None:
    """One that runs under use_sim_time too, when time stands still until something plays."""
    node.create_timer(period, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


def spin(make_node: Callable[[], SonarNode]) -> None:
    """Until the node finishes or is signalled. ROS stays up until the node's own threads end."""
    stops: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: stops.append(number))
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = make_node()
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        try:
            while not (stops or node.finished):
                executor.spin_once(timeout_sec=0.1)
        finally:
            node.destroy_node()
    finally:
        rclpy.shutdown()
