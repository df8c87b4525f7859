"""Keeps ROS 2's discovery on this machine. It imports only the standard library, for `launch`."""

import os


def loopback_settings() -> dict[str, str]:
    """Returns the environment variables that keep discovery local, to be set before ROS starts."""
    settings = {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "ROS_STATIC_PEERS": "",
        "ROS_DISCOVERY_SERVER": "",
    }
    if os.environ.get("ROS_DISTRO", "humble") == "humble":  # Humble knows only this variable.
        settings["ROS_LOCALHOST_ONLY"] = "1"
    return settings
