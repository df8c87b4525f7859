"""Gives a sonar or depth topic the look of a real sonar."""

from launch import LaunchDescription

from sonar_synth_ros.nodes.launching import describe_node
from sonar_synth_ros.settings.options import StyleNodeOptions


def generate_launch_description() -> LaunchDescription:
    """Returns the description of `style_node`, with a launch argument for each option."""
    return describe_node("style_node", StyleNodeOptions)
