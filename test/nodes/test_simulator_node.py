import subprocess
import sys

import cv2
import numpy as np
import pytest
from PIL import Image
from vision_msgs.msg import Detection2DArray

from sonar_synth_ros.io.images import decode_image
from sonar_synth_ros.io.messages import read_detections


def test_pings_and_ground_truth_belong_together(rig):
    streams = rig.listen("image"), rig.listen("ground_truth_mask")
    truths = rig.listen("ground_truth", Detection2DArray)
    process = rig.start("simulator_node", pings=40, rate=20, beams=128, bins=200)
    rig.wait(lambda: process.poll() is not None, 180)
    rig.spin(0.5)
    assert process.returncode == 0
    image, mask, truth = streams[0][-1], streams[1][-1], truths[-1]
    assert image.header == mask.header == truth.header
    assert decode_image(image).shape == (200, 128)
    assert truth.detections
    for number, each in enumerate(read_detections(truth), 1):
        x, y, width, height = cv2.boundingRect(np.uint8(decode_image(mask) == number))
        assert each.box == pytest.approx((x, y, x + width, y + height))
        assert 0.5 < each.range_m < 10


def test_the_demo_prints_detections_leaves_an_animation_and_stops(tmp_path):
    command = [sys.executable, "-m", "sonar_synth_ros.nodes.demo"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=240)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("person 0.") > 10
    assert done.stdout.count("tyre 0.") > 10
    assert Image.open(tmp_path / "out/demo.gif").n_frames == 100
