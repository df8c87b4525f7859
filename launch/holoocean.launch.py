"""Steps a HoloOcean scenario, and publishes its imaging sonar."""

from launch import LaunchDescription

from sonar_synth_ros.nodes.launching import describe_node
from sonar_synth_ros.settings.options import HoloOceanNodeOptions


def generate_launch_description() -> LaunchDescription:
    """Returns the description of `holoocean_node`, with a launch argument for each option."""
    return describe_node("holoocean_node", HoloOceanNodeOptions)
