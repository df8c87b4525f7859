"""Steps a HoloOcean scenario, and publishes its imaging sonar."""

from launch import LaunchDescription

from sonar_synth_ros.nodes.launching import describe_node
from sonar_synth_ros.settings.options import HoloOceanNodeOptions


def generate_launch_description() -> LaunchDescription:
    return describe_node("holoocean_node", HoloOceanNodeOptions)
