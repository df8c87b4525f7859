import array

import numpy as np
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from ros_support import header
from sensor_msgs.msg import CameraInfo, Image
from support import tyre_ping

from sonar_synth_ros.messages.decode.images import decode_image
from sonar_synth_ros.nodes.messages import native_image
from sonar_synth_ros.sonar import PingBuilder
from sonar_synth_ros.style import Stylist


def set_style(rig, style):
    client = rig.node.create_client(SetParameters, "style_node/set_parameters")
    rig.wait(client.service_is_ready)
    parameter = Parameter("style", value=style).to_parameter_msg()
    reply = client.call_async(SetParameters.Request(parameters=[parameter]))
    rig.wait(reply.done)
    return reply.result().results[0]


def depth_message(depth, encoding):
    data, (height, width) = array.array("B", depth.tobytes()), depth.shape
    return Image(height=height, width=width, encoding=encoding, step=depth[0].nbytes, data=data)


def test_header_and_size_stay_and_the_style_switches_while_running(rig):
    rig.start("style_node", style="sea")
    image, heard = tyre_ping().ping.image, rig.listen("styled")
    message = native_image(header(7), image)
    publisher = rig.publisher(heard, message)
    looks = {
        name: Stylist(name)(PingBuilder()(image)).image for name in ("sea", "seabed", "oculus")
    }

    def style_served():
        answer = rig.ask(publisher, message, heard)
        assert answer.header == message.header
        return min(looks, key=lambda n: np.abs(decode_image(answer) - looks[n].astype(int)).mean())

    assert style_served() == "sea"
    for style in ("seabed", "oculus"):
        assert set_style(rig, style).successful
        assert style_served() == style
    assert "choose from" in set_style(rig, "nothing").reason
    publisher.publish(Image(height=9, width=9, encoding="mono8", step=9))
    rig.wait(lambda: "bad ping" in rig.log)
    assert style_served() == "oculus"
    for shape in ((399, 513), (1000, 48)):
        answer = rig.ask(publisher, native_image(header(8), np.resize(image, shape)), heard)
        assert (answer.height, answer.width, answer.encoding) == (*shape, "mono8")


def test_depth_frames_come_back_with_near_things_bright(rig):
    rig.start("style_node", topic="depth")
    depth = np.full((240, 320), 5, np.float32)
    depth[:30], depth[200:, :30], depth[100:140, 200:240] = np.inf, np.nan, 4
    heard = rig.listen("styled")
    publisher = rig.publisher(heard, depth_message(depth, "32FC1"), topic="depth")
    millimetres = (np.nan_to_num(depth, posinf=0) * 1000).astype(np.uint16)
    for message in (depth_message(depth, "32FC1"), depth_message(millimetres, "16UC1")):
        styled = decode_image(rig.ask(publisher, message, heard))
        assert styled.shape == depth.shape
        assert styled[100:140, 200:240].mean() > 2 * styled[100:140, 60:100].mean()


def test_with_camera_info_a_depth_frame_becomes_a_ping(rig):
    rig.start("style_node", topic="depth", layout="depth_ping", range_min=0, range_max=8)
    info = CameraInfo(k=[258.0, 0.0, 160.0, 0.0, 258.0, 120.0, 0.0, 0.0, 1.0])
    calibration = rig.node.create_publisher(CameraInfo, "depth_info", 1)
    rig.node.create_timer(0.1, lambda: calibration.publish(info))
    depth = np.full((240, 320), np.inf, np.float32)
    depth[110:130, 150:170] = 4
    heard, message = rig.listen("styled"), depth_message(depth, "32FC1")
    ping = decode_image(rig.ask(rig.publisher(heard, message, topic="depth"), message, heard))
    assert abs(ping[:, 150:170].mean(axis=1).argmax() - len(ping) / 2) <= 2
