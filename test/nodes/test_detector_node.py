import math
import re
import signal

import cv2
import numpy as np
import pytest
from ros_support import header
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import String
from support import GEOMETRY, tyre_ping

from sonar_synth_ros.datasets.labelled import read_labelled
from sonar_synth_ros.evaluation.scoring import Outcome, class_scores
from sonar_synth_ros.messages.decode.detections import read_detections
from sonar_synth_ros.messages.decode.images import decode_image
from sonar_synth_ros.nodes.messages import native_image
from sonar_synth_ros.sonar.pictures import read_picture


def ping(seconds=1):
    return native_image(header(seconds), tyre_ping().ping.image)


@pytest.mark.distros
def test_real_frames_from_another_process_come_back_with_the_right_boxes(rig, data):
    rig.start("detector_node", classes="tyre", min_score=0.001)
    frames, heard = read_labelled(data / "aris_tank/val"), rig.detections()
    messages = [native_image(header(i), read_picture(f.path)) for i, f in enumerate(frames)]
    publisher = rig.publisher(heard, messages[0])
    answers = [rig.ask(publisher, message, heard) for message in messages]
    assert [answer.header for answer in answers] == [message.header for message in messages]
    pairs = zip(answers, frames, strict=True)
    scores = class_scores(
        [Outcome(read_detections(a), f.annotations) for a, f in pairs], "tyre", 0.5
    )
    assert scores["ap25"] >= 0.93
    assert scores["ap50"] >= 0.89


def test_outputs_carry_the_pings_header_pixels_and_position(rig):
    process = rig.start("detector_node", **GEOMETRY)
    heard, masks, overlays = rig.detections(), rig.listen("cfar_mask"), rig.listen("overlay")
    publisher = rig.publisher(heard, ping())
    for seconds in (100, 101, 100, 0):
        answer = rig.ask(publisher, ping(seconds), heard)
        [found] = answer.detections
        assert answer.header == found.header == header(seconds)
    pose = found.results[0].pose.pose
    assert (pose.position.x, pose.position.y) == pytest.approx((3.76, -1.37), abs=0.15)
    assert pose.orientation.w == 1
    rig.wait(lambda: all(each and each[-1].header == header(0) for each in (masks, overlays)))
    assert (masks[-1].encoding, overlays[-1].encoding) == ("mono8", "bgr8")
    assert np.unique(decode_image(masks[-1])).tolist() == [0, 255]
    assert (masks[-1].height, masks[-1].width) == (400, 256)
    blank = native_image(header(5), np.zeros((64, 64), np.uint8))
    assert not rig.ask(publisher, blank, heard).detections
    assert rig.stop(process) == 0
    assert "Traceback" not in rig.log


def test_it_follows_a_change_of_qos_and_of_type(rig):
    rig.start("detector_node")
    heard = rig.detections()
    jpeg = cv2.imencode(".jpg", tyre_ping().ping.image)[1].tobytes()
    for reliable, message in ((False, ping()), (True, ping()), (False, ping())):
        publisher = rig.publisher(heard, message, reliable=reliable)
        for _ in range(20):
            [found] = rig.ask(publisher, message, heard).detections
        rig.node.destroy_publisher(publisher)
    assert re.findall("(best effort|reliable)", rig.log) == [
        "best effort",
        "reliable",
        "best effort",
    ]
    assert math.isnan(found.results[0].pose.pose.position.x)
    assert rig.log.count("set fov, range_min, range_max") == 1
    message = CompressedImage(header=header(1), format="jpeg", data=jpeg)
    [found] = rig.ask(rig.publisher(heard, message), message, heard).detections
    assert found.results[0].hypothesis.class_id == "tyre"


def test_each_kind_of_bad_message_warns_once_and_the_next_ping_is_served(rig):
    rig.start("detector_node")
    heard = rig.detections()
    publisher = rig.publisher(heard, ping())
    faults = {"step is": ("step", 9), "data has": ("data", b"x"), "too small": ("width", 0)}
    for cause, (name, value) in faults.items():
        bad = ping(7)
        setattr(bad, name, value)
        for _ in range(3):
            publisher.publish(bad)
            rig.spin(0.1)
        assert rig.ask(publisher, ping(8), heard).header == header(8)
        assert rig.log.count(cause) == 1


def test_after_a_stall_the_newest_ping_is_served_and_skips_are_reported(rig):
    process = rig.start("detector_node")
    heard = rig.detections()
    publisher = rig.publisher(heard, ping())
    process.send_signal(signal.SIGSTOP)
    for seconds in range(40):
        publisher.publish(native_image(header(seconds), np.zeros((32, 32), np.uint8)))
    process.send_signal(signal.SIGCONT)
    rig.wait(lambda: heard and heard[-1].header == header(39))
    assert len(heard) < 15
    assert "skipped a ping" in rig.log


@pytest.mark.parametrize("problem", ["nothing publishes", "carries std_msgs/msg/String"])
def test_a_wrong_topic_is_named_with_those_that_exist(rig, problem):
    rig.node.create_publisher(type(ping()), "oculus/image", 1)
    if "String" in problem:
        rig.node.create_publisher(String, "typo", 1)
    rig.start("detector_node", topic="typo", use_sim_time=True)
    # The first warning may come before the other topic is discovered.
    rig.wait(lambda: problem in rig.log and f"{rig.namespace}/oculus/image" in rig.log)
    assert f"{rig.namespace}/typo" in rig.log
    assert f"{rig.namespace}/cfar_mask" not in rig.log


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"model": "nope"}, "shipped name"),
        ({"fov": 400}, "fov lies between 5 and 180"),
        ({"topic": "a-b"}, "'a-b' is not a valid ROS name"),
        ({"min_scores.tyre": 0.7}, "min_scores is one text"),
    ],
)
def test_a_bad_parameter_stops_the_node_with_its_cause(rig, bad, cause):
    assert rig.start("detector_node", **bad).wait(60) == 1
    assert cause in rig.log
    assert "Traceback" not in rig.log
