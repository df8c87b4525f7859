"""A launch description for one node, with an argument for each of its options."""

from __future__ import annotations

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from ..options import Option, Options

_SIM_TIME = Option("use_sim_time", False, bool, "take time from /clock")


def describe_node(executable: str, options: type[Options]) -> LaunchDescription:
    declared = [*options.declared(), _SIM_TIME]

    def start(context: LaunchContext) -> list[Node]:
        given = context.launch_configurations
        # Typed, or launch would read a model folder named 2027 as a number.
        parameters = {
            option.name: ParameterValue(value, value_type=option.kind)
            for option in declared
            if (value := option.parse(given[option.name])) is not None
        }
        node = Node(
            package="sonar_synth_ros",
            executable=executable,
            namespace=given["namespace"],
            parameters=[parameters],
            output="screen",
        )
        return [node]

    arguments = [
        DeclareLaunchArgument(
            option.name,
            default_value="" if option.default is None else str(option.default),
            description=option.help,
            choices=list(option.choices) or None,
        )
        for option in (*declared, Option("namespace", "sonar", str, "the node's namespace"))
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=start)])
