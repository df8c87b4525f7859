"""Launch descriptions, with an argument for each option."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from ..options import Option, Options

NAMESPACE = Option("namespace", "sonar", str, "the node's namespace")
SIM_TIME = Option("use_sim_time", False, bool, "take time from /clock")


def declare_arguments(options: Iterable[Option]) -> list[DeclareLaunchArgument]:
    return [
        DeclareLaunchArgument(
            option.name,
            default_value="" if option.default is None else str(option.default),
            description=option.help,
            choices=list(option.choices) or None,
        )
        for option in options
    ]


def configured_node(
    executable: str, options: type[Options], given: Mapping[str, str], **settings: Any
) -> Node:
    # Typed, or launch would read a model folder named 2027 as a number.
    parameters = {
        option.name: ParameterValue(value, value_type=option.kind)
        for option in (*options.declared(), SIM_TIME)
        if (value := option.parse(given[option.name])) is not None
    }
    return Node(
        package="sonar_synth_ros",
        executable=executable,
        namespace=given["namespace"],
        parameters=[parameters],
        output="screen",
        **settings,
    )


def describe_node(executable: str, options: type[Options]) -> LaunchDescription:
    def start(context: LaunchContext) -> list[Node]:
        return [configured_node(executable, options, context.launch_configurations)]

    arguments = declare_arguments([*options.declared(), SIM_TIME, NAMESPACE])
    return LaunchDescription([*arguments, OpaqueFunction(function=start)])
