"""`style_node`: sonar or depth images in, styled images out."""

from __future__ import annotations

from collections.abc import Collection

from sensor_msgs.msg import Image

from ..options import StyleNodeOptions
from ..style import Stylist
from .messages import image_message
from .running import SonarNode, spin
from .source import Arrival, PingSource


class StyleNode(SonarNode):
    def __init__(self) -> None:
        super().__init__("style_node")
        options = self.declare_options(StyleNodeOptions, self._switch)
        self._stylist = Stylist(options.style, options.device)
        self._styled = self.create_publisher(Image, "styled", 5)
        self._source = PingSource(self, options.topic, options, self._serve)
        self.get_logger().info(f"style {options.style}, on {self._stylist.device}")

    def _switch(self, options: StyleNodeOptions, _names: Collection[str]) -> None:
        self._stylist.switch(options.style)
        self.get_logger().info(f"style {options.style}")

    def _serve(self, arrival: Arrival) -> None:
        self._styled.publish(image_message(arrival.header, self._stylist(arrival.ping).image))

    def destroy_node(self) -> None:
        self._source.close()
        super().destroy_node()


def main() -> None:
    spin(StyleNode)
