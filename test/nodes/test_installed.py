"""The package as colcon installs it, run outside the checkout through the real `launch`."""

import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from bag_writers import bag_of
from producers import producers, sampled
from ros_support import launch_command
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from support import copy_of_checkout, need, tyre_ping

from sonar_synth_ros.messages.decode.detections import read_detections
from sonar_synth_ros.nodes.messages import native_image
from sonar_synth_ros.sonar import OPTICAL


@pytest.fixture(scope="module", params=[[], ["--symlink-install"]], ids=["copied", "linked"])
def workspace(tmp_path_factory, request):
    need(importlib.util.find_spec("colcon_ros"), "colcon")
    folder = tmp_path_factory.mktemp("workspace")
    copy_of_checkout(folder / "src/sonar_synth_ros")
    build = [sys.executable, "-m", "colcon", "build", *request.param]
    subprocess.run(build, cwd=folder, check=True)
    if not request.param:
        shutil.rmtree(folder / "src")
    return folder


def sourced(workspace, *command):
    return ["bash", "-c", 'source "$0" && exec "$@"', workspace / "install/setup.bash", *command]


def test_the_launch_files_run_the_simulator_into_the_other_nodes(workspace, rig):
    need(importlib.util.find_spec("launch_ros"), "launch_ros: set SONAR_LAUNCH_TOOLS=1")
    heard, styled = rig.detections(), rig.listen("styled", keep=lambda image: image.width)
    shared = (f"namespace:={rig.namespace}", "fov:=90", "range_min:=0.5", "range_max:=10")
    environment = os.environ | {"ROS_LOG_DIR": str(workspace / "ros_log")}
    processes = [
        rig.run(
            sourced(workspace, *launch_command(name, *shared)),
            cwd=workspace,
            env=environment,
        )
        for name in ("detect.launch.py", "stylize.launch.py", "simulate.launch.py")
    ]
    rig.wait(lambda: sum(len(each.detections) for each in heard) > 10, 180)
    rig.wait(lambda: 512 in styled)
    assert all(0.5 <= found.range_m <= 10 for each in heard for found in read_detections(each))
    assert f"launching {workspace}/install" in rig.log
    assert [rig.stop(process) for process in processes] == [0, 0, 0]
    assert rig.log.count("finished cleanly") == 3


def test_replay_plays_a_bag_of_bare_pictures_into_the_detector_and_ends(workspace, rig, tmp_path):
    need(importlib.util.find_spec("launch_ros"), "launch_ros: set SONAR_LAUNCH_TOOLS=1")
    stonefish = producers(sampled(tyre_ping().ping.image))["stonefish"]
    given = {"input": bag_of(tmp_path, stonefish, range(30)), "rate": 0.1, **stonefish.options}
    words = [f"{name}:={value}" for name, value in {**given, "namespace": rig.namespace}.items()]
    heard = rig.detections()
    process = rig.run(
        sourced(workspace, *launch_command("replay.launch.py", *words)),
        env=os.environ | {"ROS_LOG_DIR": str(workspace / "ros_log")},
    )
    rig.wait(lambda: process.poll() is not None)
    assert (process.returncode, heard[-1].header.stamp.sec) == (0, 29)
    assert read_detections(heard[-1], OPTICAL)[0].bearing_deg == pytest.approx(20, abs=1.5)


def test_a_launch_argument_given_with_its_defaults_value_beats_a_preset(workspace, rig):
    need(importlib.util.find_spec("launch_ros"), "launch_ros: set SONAR_LAUNCH_TOOLS=1")
    words = f"namespace:={rig.namespace}", "sonar:=holoocean", "fov:=90", "range_min:=0.5"
    words += "range_max:=6.5", "first_beam:=port"
    heard, environment = rig.detections(), os.environ | {"ROS_LOG_DIR": str(workspace / "ros_log")}
    rig.run(sourced(workspace, *launch_command("detect.launch.py", *words)), env=environment)
    publisher = rig.node.create_publisher(Image, f"{rig.namespace}/image", 5)
    message = native_image(Header(), tyre_ping().ping.image)
    rig.wait(lambda: publisher.publish(message) or heard)
    assert read_detections(heard[0])[0].bearing_deg == pytest.approx(20, abs=1.5)


def test_the_checkouts_launch_files_lie_where_ros2_launch_walks():
    share = Path(sys.prefix, "share/sonar_synth_ros")
    need(share.is_dir(), "the environment of make setup")
    assert "detect.launch.py" in {name for _, _, names in os.walk(share) for name in names}


def test_ros2_run_finds_the_command_and_the_installed_model(workspace):
    need(shutil.which("ros2"), "the ros2 command: set SONAR_LAUNCH_TOOLS=1")
    code = "from sonar_synth_ros.detect import Model; print(Model.load('fast').folder)"
    commands = (["ros2", "run", "sonar_synth_ros", "sonar-synth", "--help"], ["python", "-c", code])
    usage, folder = (
        subprocess.check_output(sourced(workspace, *command), cwd=workspace, text=True)
        for command in commands
    )
    assert "simulate" in usage
    assert folder.startswith(f"{workspace}/")
