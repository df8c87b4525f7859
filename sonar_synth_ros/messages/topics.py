"""Finds the topics that hold pings, and those that give their geometry."""

import re
from collections.abc import Mapping

from .decode.decoder import PICTURE_TYPES, PING_TYPES, SONAR_TYPES
from .definitions import ARIS_INFO, CAMERA_INFO

Topics = Mapping[str, str]
"""A map from topic names to message types."""

_DEPTH_NAME = re.compile("depth|range", re.IGNORECASE)
_SONAR_NAME = re.compile(r"sonar|(?<![a-z])fls(?![a-z])", re.IGNORECASE)
_OUR_OUTPUTS = ("cfar_mask", "overlay", "styled", "ground_truth_mask")


def _raw_name(topic: str) -> str:
    """Returns a topic's name without image_transport's suffix for compression."""
    return topic.removesuffix("/compressed").removesuffix("/compressedDepth")


def sibling(topic: str, name: str) -> str:
    """Returns the topic `name` in the namespace of `topic`, ignoring any compression suffix."""
    return f"{_raw_name(topic).rpartition('/')[0]}/{name}"


def _is_named_sonar(topic: str) -> bool:
    """Returns whether a topic is named as a sonar's.

    A simulator may publish a `camera_info` beside a sonar's image too, which is then ignored.
    """
    return bool(_SONAR_NAME.search(topic)) and not _DEPTH_NAME.search(topic)


def info_topics(topic: str, topics: Topics) -> dict[str, str]:
    """Returns the `CameraInfo` and `SonarInfo` topics of an image topic, with their types."""
    if topics.get(topic) not in PICTURE_TYPES:
        return {}
    # UWSim and image_transport publish a camera's calibration under these names.
    calibrations = f"{_raw_name(topic)}_info", sibling(topic, "camera_info")
    return {
        name: kind
        for name, kind in topics.items()
        if (kind == CAMERA_INFO and name in calibrations and not _is_named_sonar(topic))
        or (kind == ARIS_INFO and topic.startswith(sibling(name, "")) and "/image/" in topic)
    }


def candidates(topics: Topics) -> list[str]:
    """Returns the topics that may hold pings, except our own outputs and compressed copies."""
    readable = {
        name
        for name, kind in topics.items()
        if kind in PING_TYPES and _raw_name(name).rpartition("/")[2] not in _OUR_OUTPUTS
    }
    return sorted(
        name
        for name in readable
        if name == _raw_name(name) or not {_raw_name(name), f"{_raw_name(name)}/raw"} & readable
    )


def sonar_topics(topics: Topics) -> list[str]:
    """Returns the topics that are sure to hold pings.

    Those are the topics of a sonar's type, or else the images of an ARIS or of our simulator.
    """
    names = candidates(topics)
    return [name for name in names if topics[name] in SONAR_TYPES] or [
        name
        for name in names
        if ("/polar/" in name and ARIS_INFO in info_topics(name, topics).values())
        or (name.endswith("/image") and sibling(name, "ground_truth_mask") in topics)
    ]


def is_camera(topic: str, topics: Topics) -> bool:
    """Returns whether a topic is an optical camera's, judged by its name or its calibration.

    A depth camera may stand in for a sonar, so it does not count.
    """
    if _DEPTH_NAME.search(topic):
        return False
    named = re.search(r"camera|cam\d*(\b|_)|rgb|colou?r|stereo", topic, re.IGNORECASE)
    return bool(named) or CAMERA_INFO in info_topics(topic, topics).values()


def is_latched(topic: str) -> bool:
    """Returns whether a topic has transient-local durability, which only `tf_static` has."""
    return topic.rpartition("/")[2] == "tf_static"
