"""Parameters, start-up and shutdown, for every node."""

import signal
from collections.abc import Callable, Collection
from typing import TypeVar

import rclpy
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.duration import Duration
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from rclpy.timer import Timer

from ..errors import SonarError
from ..settings.base import Settings
from ..system.names import nearest
from ..system.parallel import keep_freed_memory

Chosen = TypeVar("Chosen", bound=Settings)


class SonarNode(Node):
    finished = False

    def finish(self) -> None:
        """Stop, once the subscribers have what was published."""
        for publisher in self.publishers:
            publisher.wait_for_all_acked(Duration(seconds=1))
        self.finished = True

    def declare_options(
        self,
        options: type[Chosen],
        on_change: Callable[[Chosen, Collection[str]], None] | None = None,
    ) -> Chosen:
        """`on_change` takes new options and the names that were set. It raises to refuse them."""
        values = {}
        for option in options.declared():
            # Dynamic typing lets 130 stand for 130.0, and an unknown value stay unset.
            descriptor = ParameterDescriptor(
                description=option.help,
                additional_constraints=option.constraints,
                read_only=option.name not in getattr(options, "CHANGEABLE", ()),
                dynamic_typing=True,
            )
            values[option.name] = self.declare_parameter(
                option.name, option.default, descriptor
            ).value
        names = set(values)
        # A default that was not given must not count as given, or it would override a preset.
        values = {name: values[name] for name in names & self._parameter_overrides.keys()}
        # A shared parameter file holds other nodes' names too, so only near misses are reported.
        for name in self._parameter_overrides.keys() - names:
            if meant := nearest(name, sorted(names), 0.8):
                self.get_logger().warning(f"there is no parameter {name}: did you mean {meant}?")

        def change(parameters: list[Parameter]) -> SetParametersResult:
            given = {each.name: each.value for each in parameters if each.name in names}
            try:
                if None in given.values():
                    raise SonarError("a parameter cannot be deleted: set it to '' for its default")
                if given and on_change:
                    on_change(options(**values | given), given)
            except (SonarError, OSError) as error:
                self.get_logger().warning(f"{', '.join(given)} did not change: {error}")
                return SetParametersResult(successful=False, reason=str(error))
            values.update(given)
            return SetParametersResult(successful=True)

        self.add_on_set_parameters_callback(change)
        return options(**values)


def steady_timer(node: Node, period: float, callback: Callable[[], None]) -> Timer:
    """One that runs under use_sim_time too, when time stands still until something plays."""
    return node.create_timer(period, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


def spin(make_node: Callable[[], SonarNode]) -> None:
    """Until the node finishes or is signalled. ROS stays up until the node's own threads end."""
    stops: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: stops.append(number))
    keep_freed_memory()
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
        # Under launch, Ctrl-C comes twice. Python drops its handlers as it exits, but not this.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        rclpy.shutdown()
