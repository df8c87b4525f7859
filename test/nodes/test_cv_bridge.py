"""Real cv_bridge needs NumPy 1, so it runs in the system's Python; the fields travel as JSON."""

import array
import json
import os
import subprocess

import cv2
import numpy as np
import pytest
from ros_support import header
from sensor_msgs.msg import CompressedImage, Image
from support import need

from sonar_synth_ros.messages.decode.images import decode_compressed, decode_image
from sonar_synth_ros.nodes.messages import native_image

FIELDS = ("height", "width", "encoding", "step", "is_bigendian")
PRELUDE = f"""
import json, sys, numpy
from cv_bridge import CvBridge
from sensor_msgs.msg import Image
bridge, given, FIELDS = CvBridge(), json.load(sys.stdin), {FIELDS}
"""
SCENE = np.random.default_rng(0).integers(256, size=(21, 37, 3), dtype=np.uint8)
GREY = SCENE[..., 0]


@pytest.fixture(scope="module")
def in_cv_bridge():
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONHOME"}

    def run(code, given):
        command = ["/usr/bin/python3", "-c", f"{PRELUDE}{code}\nprint(json.dumps(result))"]
        settings = {"text": True, "capture_output": True, "env": environment}
        return subprocess.run(command, input=json.dumps(given), **settings)

    need(os.path.exists("/usr/bin/python3") and not run("result = 1", 0).returncode, "cv_bridge")
    return lambda code, given: json.loads(run(code, given).stdout)


@pytest.mark.parametrize("pixels", [GREY, GREY * np.uint16(251), SCENE], ids=["8", "16", "bgr"])
def test_cv_bridge_reads_ours(in_cv_bridge, pixels):
    message = native_image(header(1), pixels)
    given = {name: getattr(message, name) for name in FIELDS} | {"data": list(message.data)}
    code = "given['data'] = bytes(given['data'])\n"
    code += "result = bridge.imgmsg_to_cv2(Image(**given), given['encoding']).tolist()"
    assert np.array_equal(in_cv_bridge(code, given), pixels)


@pytest.mark.parametrize(
    ("encoding", "dtype"),
    [("mono8", "u1"), ("mono16", "u2"), ("passthrough", "f4"), ("passthrough", "i2"),
     ("bgr8", "u1"), ("rgb8", "u1")],
)  # fmt: skip
def test_we_read_cv_bridges(in_cv_bridge, encoding, dtype):
    pixels = {"bgr8": SCENE, "rgb8": SCENE[..., ::-1]}.get(encoding, GREY)
    code = f"""
pixels = numpy.array(given, "{dtype}")
message = bridge.cv2_to_imgmsg(pixels, "{encoding}")
result = {{name: getattr(message, name) for name in FIELDS}} | {{"data": list(message.data)}}
"""
    wanted = GREY if pixels.ndim == 2 else cv2.cvtColor(SCENE, cv2.COLOR_BGR2GRAY)
    assert np.array_equal(decode_image(Image(**in_cv_bridge(code, pixels.tolist()))), wanted)


def test_we_read_cv_bridges_compressed(in_cv_bridge):
    code = "result = list(bridge.cv2_to_compressed_imgmsg(numpy.array(given, 'u1'), 'png').data)"
    message = CompressedImage(format="png", data=in_cv_bridge(code, GREY.tolist()))
    assert np.array_equal(decode_compressed(message), GREY)


def test_a_large_ping_travels_as_a_byte_array():
    pixels = np.random.default_rng(0).integers(2**16, size=(2000, 1024), dtype=np.uint16)[::-1]
    assert native_image(header(0), pixels).data == array.array("B", pixels.tobytes())
