"""`detector_node`: pings in; detections, a CFAR mask and an overlay out."""

from __future__ import annotations

from sensor_msgs.msg import Image
from std_msgs.msg import Header
from vision_msgs.msg import Detection2DArray

from ..detect import Detector
from ..io.definitions import DETECTIONS
from ..io.messages import detections_message
from ..io.overlay import draw_overlay
from ..io.typestore import our_types, serialize
from ..options import DetectorNodeOptions
from ..sonar import Geometry, Ping
from ..sonar.geometry import missing_settings
from .messages import image_message
from .running import SonarNode, spin
from .source import PingSource


class DetectorNode(SonarNode):
    def __init__(self) -> None:
        super().__init__("detector_node")
        options = self.declare_options(DetectorNodeOptions)
        self._detector = Detector(options)
        self._detections = self.create_publisher(Detection2DArray, "detections", 10)
        self._mask = self.create_publisher(Image, "cfar_mask", 5)
        self._overlay = self.create_publisher(Image, "overlay", 2)
        our_types().get_msgdef(DETECTIONS)  # Compiled now, and not at the first ping.
        self._layout: type | None = None
        self._source = PingSource(self, options.topic, options, self._serve)
        classes = ", ".join(self._detector.model.classes)
        self.get_logger().info(f"model {options.model} finds {classes}, on {self._detector.device}")

    def _serve(self, header: Header, ping: Ping) -> None:
        result = self._detector(ping)
        detections = detections_message(header, result.detections, ping.axes)
        self._detections.publish(serialize(DETECTIONS, detections))
        self._mask.publish(image_message(header, result.mask))
        if self._overlay.get_subscription_count():
            self._overlay.publish(
                image_message(header, draw_overlay(result.ping, result.detections))
            )
        if type(result.ping.geometry) is not self._layout:
            self._announce(result.ping.geometry)

    def _announce(self, geometry: Geometry) -> None:
        self._layout = type(geometry)
        layout = self._layout.__name__.removesuffix("Geometry").lower()
        self.get_logger().info(f"the pings are {layout}, with the near edge at the {geometry.near}")
        if missing := missing_settings(geometry):
            self.get_logger().warning(f"positions are unknown (NaN): set {', '.join(missing)}")

    def destroy_node(self) -> None:
        self._source.close()
        super().destroy_node()


def main() -> None:
    spin(DetectorNode)
