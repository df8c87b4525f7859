"""What `detector_node` publishes. Most of it is made only while it has a subscriber."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from types import SimpleNamespace as Message
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from ..detect import Detector, Result
from ..io.definitions import CLOUD, DETECTIONS, LABELS, MARKERS, TEXT, TRACKS
from ..io.markers import contact_markers, track_markers
from ..io.messages import detections_message, header_message
from ..io.overlay import draw_overlay
from ..io.records import geojson
from ..io.tracks import cloud_message, labels_message, tracks_message
from ..io.typestore import our_types, serialize
from ..track import Track, Tracked, echo_points
from ..track.contacts import is_metric
from .messages import image_message, make_publisher

_KINDS = {
    "detections": DETECTIONS,
    "cfar_points": CLOUD,
    "markers": MARKERS,
    "tracks": TRACKS,
    "track_markers": MARKERS,
    "tracks_geojson": TEXT,
    "label_info": LABELS,
}


class Outlets:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._mask = node.create_publisher(Image, "cfar_mask", 5)
        self._overlay = node.create_publisher(Image, "overlay", 2)
        self._publishers = {
            topic: make_publisher(node, topic, kind, latch=kind == LABELS)
            for topic, kind in _KINDS.items()
        }
        our_types().get_msgdef(DETECTIONS)  # Compiled now, and not at the first ping.

    def _send(self, topic: str, message: Any) -> None:
        self._publishers[topic].publish(serialize(_KINDS[topic], message))

    def _offer(self, topic: str, make: Callable[[], Any]) -> None:
        if self._publishers[topic].get_subscription_count():
            self._send(topic, make())

    def detections(self, header: Header, result: Result, tracked: Tracked) -> None:
        found = detections_message(header, result.detections, result.ping.axes, tracked.sightings)
        self._send("detections", found)

    def views(self, header: Header, result: Result, tracked: Tracked) -> None:
        ping = result.ping
        self._mask.publish(image_message(header, result.mask))
        if is_metric(ping):
            self._offer(
                "cfar_points", lambda: cloud_message(header, echo_points(ping, result.mask))
            )
            self._offer("markers", lambda: contact_markers(header, ping, tracked.sightings))
        if self._overlay.get_subscription_count():
            overlay = draw_overlay(ping, result.detections, tracked.ids)
            self._overlay.publish(image_message(header, overlay))

    def tracks(self, header: Any, tracks: Sequence[Track]) -> None:
        self._offer("tracks", lambda: tracks_message(header, tracks))
        self._offer("track_markers", lambda: track_markers(header, tracks))
        self._offer("tracks_geojson", lambda: Message(data=geojson(tracks)))

    def labels(self, detector: Detector) -> None:
        header = header_message(self._node.get_clock().now().nanoseconds, "")
        classes = detector.model.classes, detector.classes
        self._send("label_info", labels_message(header, *classes, detector.options.min_score))
