import math
import os
import sys
from pathlib import Path

import numpy as np
import producers as wire
import psutil
import pytest
from bag_writers import bag_of
from ros_support import ros_message
from rosgraph_msgs.msg import Clock
from support import tyre_ping

from sonar_synth_ros.messages.decode.decoder import PingDecoder, stamp_of
from sonar_synth_ros.messages.decode.detections import read_detections
from sonar_synth_ros.messages.definitions import PROJECTED
from sonar_synth_ros.settings.options import GeometryOptions

PROGRAM = Path(sys.executable).with_name("sonar-synth")


def pings_on(rig, topic):
    decode = PingDecoder(GeometryOptions())
    kind = type(ros_message(PROJECTED, {}))
    return rig.listen(topic, kind, lambda each: (stamp_of(each), decode(PROJECTED, each)))


def test_a_ros1_bag_whose_package_is_not_installed_loops_into_the_detector(rig, tmp_path):
    argonaut = wire.producers(wire.sampled(tyre_ping().ping.image))["argonaut"]
    bag = bag_of(tmp_path, argonaut, seconds=(100, 101, 102))
    heard, clocks = rig.detections(), rig.listen("/clock", Clock, lambda each: each.clock.sec)
    rig.start("detector_node", use_sim_time=True)
    player = rig.run([PROGRAM, "play", bag, "--loop", "--rate", "0.1"])
    rig.wait(lambda: "102, 100, 101" in str([each.header.stamp.sec for each in heard]))
    rig.wait(lambda: clocks)
    found = read_detections(heard[-1])[0]
    assert (found.range_m, found.bearing_deg) == pytest.approx((4, 20), rel=0.05)
    assert set(clocks) == {10**9}
    assert rig.stop(player) == 0


def test_a_real_log_plays_whole_and_on_loopback_whatever_the_environment_says(rig, data):
    environment = os.environ | {"ROS_AUTOMATIC_DISCOVERY_RANGE": "OFF"}
    command = [PROGRAM, "play", data / "raw_logs/aris/sample.aris", "--wait", "30"]
    player = rig.run(command, env=environment)
    # The player waits for a subscriber, so its sockets are open while they are listed.
    rig.wait(lambda: rig.node.count_publishers("/sonar/ping"))
    listening = {each.laddr.ip for each in psutil.Process(player.pid).net_connections("udp")}
    pings = pings_on(rig, "/sonar/ping")
    rig.wait(lambda: len(pings) == 6 and player.poll() is not None)
    assert listening
    assert "239.255.0.1" not in listening
    assert (player.returncode, "played 6 pings" in rig.log) == (0, True)
    assert pings[0][0] == 1371198080759456000
    assert pings[0][1].geometry.sector[1] == pytest.approx(23.4, abs=0.05)


def test_holoocean_frames_go_out_with_the_scenarios_geometry(rig, data):
    folder = data / "holoocean"
    pings = pings_on(rig, "ping")
    process = rig.start(
        "holoocean_node", scenario=folder / "Config.json", replay=folder / "frames.npz"
    )
    rig.wait(lambda: len(pings) > 5)
    assert rig.stop(process) == 0
    frames = np.load(folder / "frames.npz")["ImagingSonar"]
    for stamp, ping in pings:
        assert np.array_equal(ping.image, frames[stamp // 10**8 - 1])
    wanted = 0.01, 3.3, math.radians(30), math.radians(-30)
    assert ping.geometry.sector == pytest.approx(wanted, abs=1e-4)


def test_holoocean_node_says_what_to_install(rig, data):
    assert rig.start("holoocean_node", scenario=data / "holoocean/Config.json").wait(60) == 1
    assert "install HoloOcean's client" in rig.log
