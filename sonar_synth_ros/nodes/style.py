"""Implements `style_node`, which gives sonar or depth images the look of a real sonar."""

from collections.abc import Collection

from sensor_msgs.msg import Image

from ..messages.encode.fields import frame_header
from ..settings.options import StyleNodeOptions
from ..sonar import Frame
from ..style import Stylist
from .inputs.source import PingSource
from .messages import native_image
from .running import SonarNode, spin


class StyleNode(SonarNode):
    """Applies a style to each ping of a topic, and publishes the result on `styled`."""

    def __init__(self) -> None:
        super().__init__("style_node")
        options = self.declare_options(StyleNodeOptions, self._switch)
        self._stylist = Stylist(options.style, options.device)
        self._styled = self.create_publisher(Image, "styled", 5)
        self._source = PingSource(self, options.topic, options, self._process)
        self.get_logger().info(f"style {options.style}, on {self._stylist.device}")

    def _switch(self, options: StyleNodeOptions, _names: Collection[str]) -> None:
        self._stylist.switch(options.style)
        self.get_logger().info(f"style {options.style}")

    def _process(self, frame: Frame) -> None:
        assert frame.ping
        self._styled.publish(native_image(frame_header(frame), self._stylist(frame.ping).image))

    def destroy_node(self) -> None:
        self._source.close()
        super().destroy_node()


def main() -> None:
    """Runs the node until it is signalled to stop."""
    spin(StyleNode)
