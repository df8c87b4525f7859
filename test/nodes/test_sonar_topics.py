"""Drivers' own message types through `detector_node`, with no topic or geometry given."""

import os
import sys
from pathlib import Path

import producers as wire
import pytest
from ros_support import header, ros_message
from sensor_msgs.msg import Image
from support import need, tyre_ping

from sonar_synth_ros.messages.definitions import ARIS_INFO, PROJECTED

AHEAD, ASIDE = 3.76, -1.37


@pytest.fixture(scope="module")
def sonars():
    return wire.producers(wire.sampled(tyre_ping().ping.image))


def position(answer):
    found = answer.detections[0].results[0].pose.pose.position
    return pytest.approx((found.x, found.y, found.z), abs=0.15)


def test_each_sonar_is_found_among_cameras_and_gives_a_pose_in_its_own_frame(rig, sonars):
    rig.node.create_publisher(Image, "camera/image_raw", 1)
    rig.start("detector_node")
    heard, masks = rig.detections(), rig.listen("cfar_mask")
    poses = {"apl": (0, ASIDE, AHEAD)}
    for number, name in enumerate(("apl", "dave in ROS 2", "gemini", "ensta")):
        message = ros_message(sonars[name].kind, sonars[name].fields)
        publisher = rig.publisher(heard, message, f"driver{number}/ping", reliable=name != "apl")
        assert position(rig.ask(publisher, message, heard)) == poses.get(name, (AHEAD, ASIDE, 0))
        rig.wait(lambda: masks and masks[-1].width in (256, 257))
        rig.node.destroy_publisher(publisher)
    assert "reading /" in rig.log
    assert f"reading {rig.namespace}/camera" not in rig.log


def test_aris_geometry_that_follows_its_picture(rig, sonars):
    picture = ros_message(sonars["aris"].kind, sonars["aris"].fields)
    infos = rig.node.create_publisher(type(ros_message(ARIS_INFO, {})), "aris/sonar_info", 10)
    rig.node.create_publisher(Image, "aris/image/cartesian_fan/raw", 1)
    rig.start("detector_node")
    heard = rig.detections()
    pictures = rig.publisher(heard, picture, "aris/image/polar/raw")
    for seconds, scale in enumerate((1, 2, 1), 1):
        info = ros_message(ARIS_INFO, wire.aris_info(0.5 * scale, 6.5 * scale))
        picture.header = info.header = header(seconds)
        pictures.publish(picture)
        infos.publish(info)
        rig.wait(lambda count=seconds: len(heard) == count)
        assert position(heard[-1]) == (AHEAD * scale, ASIDE * scale, 0)


@pytest.mark.parametrize("names", [["camera/image_raw"], ["bow/ping", "stern/ping"]])
def test_a_camera_or_two_sonars_are_listed_and_not_taken(rig, names):
    kind = Image if len(names) == 1 else type(ros_message(PROJECTED, {}))
    publishers = [rig.node.create_publisher(kind, name, 1) for name in names]
    rig.start("detector_node")
    listed = ", ".join(f"{rig.namespace}/{name}" for name in names)
    rig.wait(lambda: f"set topic:= to one of {listed}\n" in rig.log)
    assert not any(each.get_subscription_count() for each in publishers)


def test_the_nodes_run_under_numpy_1(rig, monkeypatch):
    folder = Path(sys.prefix, "numpy1")
    need(folder.is_dir(), "NumPy 1: set SONAR_NUMPY1=1")
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    heard = rig.detections()
    detector = rig.start("detector_node")
    rig.start("simulator_node", message="projected")
    rig.wait(lambda: any(each.detections for each in heard), 180)
    assert f"{folder}/numpy/" in Path(f"/proc/{detector.pid}/maps").read_text()
    assert "bad ping" not in rig.log
