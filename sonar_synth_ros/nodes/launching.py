"""Builds launch descriptions, with a launch argument for each of a node's options."""

from collections.abc import Mapping, Sequence
from typing import Any

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from ..settings.base import Option, Settings

# This launch configuration lists the arguments that the user gave.
_GIVEN = "sonar_synth_ros.given"
NAMESPACE = Option("namespace", "sonar", str, "the node's namespace")
SIM_TIME = Option("use_sim_time", False, bool, "take time from /clock")


def _note_given(context: LaunchContext, names: list[str]) -> None:
    given = context.launch_configurations
    given[_GIVEN] = " ".join(name for name in names if given.get(name))


def declare_arguments(options: Sequence[Option]) -> list[Action]:
    """Returns the actions that declare a launch argument for each option.

    The first action records which arguments the user gave, since a preset overrides the defaults of
    the others.
    """
    arguments = (
        DeclareLaunchArgument(
            option.name,
            default_value="" if option.default is None else str(option.default),
            description=option.help,
            choices=list(option.choices) or None,
        )
        for option in options
    )
    names = [option.name for option in options]
    return [OpaqueFunction(function=_note_given, args=[names]), *arguments]


def configured_node(
    executable: str, options: type[Settings], given: Mapping[str, str], **settings: Any
) -> Node:
    """Returns the action that starts a node, with its parameters taken from launch arguments.

    `given` holds the launch configurations, after the actions of `declare_arguments` have run. An
    option that was left at its default is not passed on, so that a preset can set it. `settings` go
    to launch_ros's `Node`.
    """
    explicit = {*given[_GIVEN].split(), SIM_TIME.name}
    parameters = {}
    for option in (*options.declared(), SIM_TIME):
        value = option.parse(given[option.name])
        if value is not None and (value != option.default or option.name in explicit):
            # Without its type, launch would read a model folder named 2027 as a number.
            parameters[option.name] = ParameterValue(value, value_type=option.kind)
    return Node(
        package="sonar_synth_ros",
        executable=executable,
        namespace=given["namespace"],
        parameters=[parameters],
        output="screen",
        **settings,
    )


def describe_node(executable: str, options: type[Settings]) -> LaunchDescription:
    """Returns the launch description of one node, with an argument for each of its options."""

    def start(context: LaunchContext) -> list[Node]:
        return [configured_node(executable, options, context.launch_configurations)]

    arguments = declare_arguments([*options.declared(), SIM_TIME, NAMESPACE])
    return LaunchDescription([*arguments, OpaqueFunction(function=start)])
