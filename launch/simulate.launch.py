"""Flies a simulated sonar over a seabed."""

from launch import LaunchDescription

from sonar_synth_ros.nodes.launching import describe_node
from sonar_synth_ros.settings.options import SimulatorNodeOptions


def generate_launch_description() -> LaunchDescription:
    """Returns the description of `simulator_node`, with a launch argument for each option."""
    return describe_node("simulator_node", SimulatorNodeOptions)
