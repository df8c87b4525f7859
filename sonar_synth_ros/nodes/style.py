"""`style_node`: sonar or depth images in, styled images out."""

from __future__ import annotations

from rcl_interfaces.msg import SetParametersResult
from rclpy.parameter import Parameter
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from ..errors import SonarError
from ..options import StyleNodeOptions
from ..sonar import Ping
from ..style import Stylist
from .messages import image_message
from .running import SonarNode, spin
from .source import PingSource


class StyleNode(SonarNode):
    def __init__(self) -> None:
        super().__init__("style_node")
        options = self.declare_options(StyleNodeOptions, changeable=("style",))
        self._stylist = Stylist(options.style, options.device)
        self._styled = self.create_publisher(Image, "styled", 5)
        self.add_on_set_parameters_callback(self._switch)
        self._source = PingSource(self, options.topic, options, self._serve)
        self.get_logger().info(f"style {options.style}, on {self._stylist.device}")

    def _switch(self, parameters: list[Parameter]) -> SetParametersResult:
        for style in (str(each.value) for each in parameters if each.name == "style"):
            try:
                self._stylist.switch(style)
            except (SonarError, OSError) as error:
                return SetParametersResult(successful=False, reason=str(error))
            self.get_logger().info(f"style {style}")
        return SetParametersResult(successful=True)

    def _serve(self, header: Header, ping: Ping) -> None:
        self._styled.publish(image_message(header, self._stylist(ping).image))

    def destroy_node(self) -> None:
        self._source.close()
        super().destroy_node()


def main() -> None:
    spin(StyleNode)
