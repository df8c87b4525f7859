"""Runs the detector on a sonar topic."""

from launch import LaunchDescription

from sonar_synth_ros.nodes.launching import describe_node
from sonar_synth_ros.settings.options import DetectorNodeOptions


def generate_launch_description() -> LaunchDescription:
    """Returns the description of `detector_node`, with a launch argument for each option."""
    return describe_node("detector_node", DetectorNodeOptions)
