"""Gives a sonar or depth topic the look of a real sonar."""

from launch import LaunchDescription

from sonar_synth_ros.nodes.launching import describe_node
from sonar_synth_ros.settings.options import StyleNodeOptions


def generate_launch_description() -> LaunchDescription:
    return describe_node("style_node", StyleNodeOptions)
