"""Keeping ROS 2's discovery on this machine. Imports only the standard library, for `launch`."""

import os


def loopback_settings() -> dict[str, str]:
    """Environment variables, for before ROS starts."""
    settings = {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "ROS_STATIC_PEERS": "",
        "ROS_DISCOVERY_SERVER": "",
    }
    if os.environ.get("ROS_DISTRO", "humble") == "humble":  # It knows only this one.
        settings["ROS_LOCALHOST_ONLY"] = "1"
    return settings
