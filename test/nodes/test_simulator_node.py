import subprocess
import sys

import cv2
import numpy as np
import pytest
from nav_msgs.msg import Odometry
from PIL import Image
from rclpy.qos import DurabilityPolicy, QoSProfile
from ros_support import ros_message
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection2DArray

from sonar_synth_ros.messages.decode.decoder import stamp_of
from sonar_synth_ros.messages.decode.detections import read_detections
from sonar_synth_ros.messages.decode.images import decode_image
from sonar_synth_ros.messages.definitions import PROJECTED
from sonar_synth_ros.recordings.formats import read_frames
from sonar_synth_ros.settings.options import GeometryOptions


def test_pings_and_ground_truth_belong_together(rig):
    streams = rig.listen("image"), rig.listen("ground_truth_mask")
    truths = rig.listen("ground_truth", Detection2DArray)
    process = rig.start("simulator_node", pings=40, rate=20, beams=128, bins=200)
    rig.wait(lambda: process.poll() is not None, 180)
    rig.spin(0.5)
    assert process.returncode == 0
    truth = max(truths[5:], key=lambda each: len(each.detections))
    [image], [mask] = ([m for m in each if m.header == truth.header] for each in streams)
    assert decode_image(image).shape == (200, 128)
    assert truth.detections
    for number, each in enumerate(read_detections(truth), 1):
        x, y, width, height = cv2.boundingRect(np.uint8(decode_image(mask) == number))
        assert each.box == pytest.approx((x, y, x + width, y + height))
        assert 0.5 < each.range_m < 10


def test_projected_pings_tf_and_odometry_go_out_and_into_a_bag(rig, tmp_path):
    pings = rig.listen("ping", type(ros_message(PROJECTED, {})))
    odometry = rig.listen("odometry", Odometry)
    process = rig.start("simulator_node", message="projected", bag=tmp_path / "run", beams=64)
    rig.wait(lambda: pings and len(odometry) > 2)
    mounting = []
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    rig.node.create_subscription(TFMessage, "/tf_static", mounting.append, latched)
    rig.wait(lambda: mounting)
    assert rig.stop(process) == 0
    assert mounting[0].transforms[1].child_frame_id == pings[0].header.frame_id
    assert np.diff([each.pose.pose.position.x for each in odometry]) == pytest.approx(0.1)
    recorded = {each.stamp: each.ping for each in read_frames(tmp_path / "run", GeometryOptions())}
    assert recorded[stamp_of(pings[0])].image.tobytes() == bytes(pings[0].image.data)


def test_the_demo_prints_detections_leaves_an_animation_and_stops(tmp_path):
    command = [sys.executable, "-m", "sonar_synth_ros.nodes.demo"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=240)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("person 0.") > 10
    assert done.stdout.count("tyre 0.") > 10
    assert Image.open(tmp_path / "out/demo.gif").n_frames == 100
