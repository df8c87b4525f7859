"""Handles parameters, start-up and shutdown for every node."""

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

Options = TypeVar("Options", bound=Settings)
# An unknown parameter is reported if its name is at least this like a known one, from 0 to 1.
_MIN_LIKENESS = 0.8


class SonarNode(Node):
    """The base of this package's nodes, which declares their options as ROS parameters."""

    finished = False
    """Whether the node's work is done, which ends `spin`."""

    def finish(self) -> None:
        """Ends `spin`, after waiting briefly for subscribers to acknowledge what was published."""
        for publisher in self.publishers:
            publisher.wait_for_all_acked(Duration(seconds=1))
        self.finished = True

    def declare_options(
        self,
        options: type[Options],
        on_change: Callable[[Options, Collection[str]], None] | None = None,
    ) -> Options:
        """Declares a parameter for each option of a settings class, and returns their values.

        Only the options in the class's `CHANGEABLE` can be set later. `on_change` is then called
        with the new options and the names that were set. It raises `SonarError` to refuse the
        change.
        """
        values = {}
        for option in options.declared():
            # Dynamic typing lets 130 stand for 130.0, and an unknown value stay unset.
            descriptor = ParameterDescriptor(
                description=option.help,
                additional_constraints=option.constraints,
                read_only=option.name not in getattr(options, "CHANGEABLE", ()),
                dynamic_typing=True,
            )
            parameter = self.declare_parameter(option.name, option.default, descriptor)
            values[option.name] = parameter.value
        names = set(values)
        # A default that was not given must not count as given, or it would override a preset.
        values = {name: values[name] for name in names & self._parameter_overrides.keys()}
        # A shared parameter file holds other nodes' names too, so only near misses are reported.
        for name in self._parameter_overrides.keys() - names:
            if name.startswith("min_scores.") and "min_scores" in names:
                raise SonarError("min_scores is one text, such as person=0.3,object=0.7")
            if meant := nearest(name, sorted(names), _MIN_LIKENESS):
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
    """Returns a timer on the steady clock, with its `period` in seconds.

    It runs under `use_sim_time` too, when ROS time stands still until something plays.
    """
    return node.create_timer(period, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


def spin(make_node: Callable[[], SonarNode]) -> None:
    """Starts ROS, makes the node, and spins it until it finishes or SIGINT or SIGTERM arrives.

    ROS is shut down only after the node is destroyed, so it outlasts the node's own threads.
    """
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
        # Under launch, Ctrl-C comes twice. Python drops its handlers as it exits, but an ignored
        # signal stays ignored.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        rclpy.shutdown()
