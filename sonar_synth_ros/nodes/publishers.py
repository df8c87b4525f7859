"""Publishes the outputs of `detector_node`. Most are built only while they have a subscriber."""

from collections.abc import Callable, Sequence
from types import SimpleNamespace as Message
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import Image

from ..detect import Detector
from ..messages.definitions import CLOUD, DETECTIONS, LABELS, MARKERS, TEXT, TRACKS
from ..messages.encode.detections import result_message
from ..messages.encode.fields import frame_header, header_message
from ..messages.encode.markers import contact_markers, track_markers
from ..messages.encode.tracks import cloud_message, labels_message, tracks_message
from ..messages.typestore import builtin_typestore, serialize
from ..outputs.overlay import draw_overlay
from ..outputs.records import geojson
from ..sonar import Result
from ..track import Track
from ..track.measurements import echo_points, is_metric
from .messages import make_publisher, native_image

_KINDS = {
    "detections": DETECTIONS,
    "cfar_points": CLOUD,
    "markers": MARKERS,
    "tracks": TRACKS,
    "track_markers": MARKERS,
    "tracks_geojson": TEXT,
    "label_info": LABELS,
}


class Publishers:
    """Holds the publishers of `detector_node`, and turns results into their messages."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._mask = node.create_publisher(Image, "cfar_mask", 5)
        self._overlay = node.create_publisher(Image, "overlay", 2)
        self._publishers = {
            topic: make_publisher(node, topic, kind, latch=kind == LABELS)
            for topic, kind in _KINDS.items()
        }
        builtin_typestore().get_msgdef(DETECTIONS)  # This compiles the type before the first ping.

    def _send(self, topic: str, message: Any) -> None:
        self._publishers[topic].publish(serialize(_KINDS[topic], message))

    def _offer(self, topic: str, make: Callable[[], Any]) -> None:
        """Builds a message with `make` and publishes it, but only if the topic has a subscriber."""
        if self._publishers[topic].get_subscription_count():
            self._send(topic, make())

    def publish_detections(self, result: Result) -> None:
        """Publishes a frame's detections."""
        self._send("detections", result_message(frame_header(result.frame), result))

    def publish_visualisations(self, result: Result) -> None:
        """Publishes a frame's mask, and its points, markers and overlay where they are wanted."""
        ping, mask, header = result.ping, result.mask, frame_header(result.frame)
        self._mask.publish(native_image(header, mask))
        if is_metric(ping):
            self._offer("cfar_points", lambda: cloud_message(header, echo_points(ping, mask)))
            self._offer("markers", lambda: contact_markers(header, result))
        if self._overlay.get_subscription_count():
            self._overlay.publish(native_image(header, draw_overlay(result)))

    def publish_tracks(self, header: Any, tracks: Sequence[Track]) -> None:
        """Publishes the tracks as 3D detections, markers and GeoJSON, where they are wanted."""
        self._offer("tracks", lambda: tracks_message(header, tracks))
        self._offer("track_markers", lambda: track_markers(header, tracks))
        self._offer("tracks_geojson", lambda: Message(data=geojson(tracks)))

    def publish_labels(self, detector: Detector) -> None:
        """Publishes the detector's classes and lowest score on the latched topic `label_info`."""
        header = header_message(self._node.get_clock().now().nanoseconds, "")
        classes = detector.model.classes, detector.classes
        self._send("label_info", labels_message(header, *classes, detector.options.min_score))
