"""Which side is starboard, and where a point lies in the world, for every frame and mounting."""

import math

import numpy as np
import producers as wire
import pytest
from bag_writers import ros2_bag
from producers import ROS2, header

from sonar_synth_ros.messages.decode.decoder import PingDecoder
from sonar_synth_ros.messages.definitions import CAMERA_INFO, IMAGE, PROJECTED, TRANSFORMS
from sonar_synth_ros.navigation.pose import quaternion_of
from sonar_synth_ros.recordings.formats import open_recording
from sonar_synth_ros.recordings.playlist import Playlist
from sonar_synth_ros.settings.options import GeometryOptions, TrackOptions
from sonar_synth_ros.sonar import PolarGeometry

# The target is 20 degrees to the vehicle's starboard. Each frame is its X, Y and Z on the vehicle.
TRUE = wire.RANGE * np.array([math.cos(wire.BEARING), -math.sin(wire.BEARING), 0])
AHEAD, PORT, UP = np.eye(3)
BODY, UPSIDE_DOWN = (AHEAD, PORT, UP), (AHEAD, -PORT, -UP)
OPTICAL, APL, SPECIFIED = (-PORT, -UP, AHEAD), (-UP, PORT, AHEAD), (UP, -PORT, AHEAD)
TARGET, MIRRORED = wire.spot(), wire.spot(at_bearing=-wire.BEARING)


def link(parent, child, axes, topic):
    turn = dict(zip("xyzw", quaternion_of(np.array(axes).T), strict=True))
    fields = {"header": header(100, parent), "child_frame_id": child}
    return topic, TRANSFORMS, {"transforms": [fields | {"transform": {"rotation": turn}}]}


def seen(tmp_path, producer, axes, world=("odom", BODY), **options):
    """Returns the target's bearing in degrees, and its place in the world."""
    tree = [link(world[0], "base_link", world[1], "/tf")]
    tree += [link("base_link", "head", axes, "/tf_static")] if axes else []
    bag = ros2_bag(tmp_path / "dive", [*tree, *producer.messages(100)])
    [frame] = open_recording(bag, TrackOptions(**producer.options | options)).frames
    range_m, bearing = wire.brightest(frame.ping)
    return math.degrees(bearing), frame.place.pose(range_m * frame.ping.axes.directions(bearing))


def picture(scene):
    return wire.Producer(IMAGE, wire.image(wire.grid(scene), "mono8"), wire.GEOMETRY)


def assert_is_right(found, place=TRUE):
    assert found[0] == pytest.approx(20, abs=0.5)
    assert found[1] == pytest.approx(place, abs=0.06)


@pytest.mark.parametrize("producer", [wire.producers(TARGET)["stonefish"], wire.UWSIM])
def test_simulators_have_optical_frames(tmp_path, producer):
    assert_is_right(seen(tmp_path, producer, OPTICAL))


@pytest.mark.parametrize(
    ("scene", "axes", "mirror"),
    [(TARGET, APL, False), (MIRRORED, SPECIFIED, False), (MIRRORED, SPECIFIED, True)],
)
def test_tf_tells_the_side_of_a_projected_image(tmp_path, scene, axes, mirror):
    """By the specification +Y is starboard, where APL's driver has it to port."""
    assert_is_right(seen(tmp_path, wire.Producer(PROJECTED, wire.apl(scene)), axes, mirror=mirror))


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize(("axes", "mounting"), [(UPSIDE_DOWN, None), (None, "0,0,0,180,0,0")])
def test_an_upside_down_sonar_is_turned_over_once(tmp_path, axes, mounting, mirror):
    assert_is_right(seen(tmp_path, picture(MIRRORED), axes, mounting=mounting, mirror=mirror))


@pytest.mark.parametrize(("axes", "mounting"), [(BODY, None), (None, "0,0,0,0,0,0")])
def test_mirror_moves_the_bearing_and_the_place_together(tmp_path, axes, mounting):
    assert_is_right(seen(tmp_path, picture(MIRRORED), axes, mounting=mounting, mirror=True))


def test_a_roll_of_180_on_a_vehicle_whose_z_points_down_is_upright(tmp_path):
    found = seen(tmp_path, picture(TARGET), None, ("world_ned", BODY), mounting="0,0,0,180,0,0")
    assert_is_right(found, TRUE * (1, -1, 1))


@pytest.mark.parametrize("name", ["ensta", "gemini", "aris", "apl, old package"])
def test_a_ping_that_is_converted_for_playing_keeps_its_place_in_its_frame(tmp_path, name):
    bag = ros2_bag(tmp_path / "dive", wire.producers(TARGET)[name].messages(100))
    [recorded] = open_recording(bag, GeometryOptions()).frames
    [played] = Playlist(bag, None, lambda kind: kind in (PROJECTED, IMAGE))
    ping = PingDecoder(GeometryOptions())(PROJECTED, ROS2.deserialize_cdr(played.data, PROJECTED))
    ours, theirs = (each.axes.directions(wire.brightest(each)[1]) for each in (ping, recorded.ping))
    assert ours == pytest.approx(theirs, abs=0.01)


@pytest.mark.parametrize(
    ("topic", "encoding"),
    [("/fls/image", "16UC1"), ("/head/image", "mono16"), ("/head/image", "16UC1")],
)
def test_a_sonar_picture_beside_a_camera_info_is_no_depth_frame(tmp_path, topic, encoding):
    speckle = (
        np.random.default_rng(0).rayleigh(0.3, (wire.BINS, wire.BEAMS)) if "head" in topic else 1
    )
    pixels = (wire.grid(TARGET, dtype=float, top=2e4) * speckle).astype("u2")
    calibration = {
        topic.replace("image", "camera_info"): wire.UWSIM.others[f"{wire.UWSIM.topic}_info"]
    }
    assert next(iter(calibration.values()))[0] == CAMERA_INFO
    producer = wire.Producer(IMAGE, wire.image(pixels, encoding), topic=topic, others=calibration)
    bag = ros2_bag(tmp_path / "dive", producer.messages(100))
    [frame] = open_recording(bag, GeometryOptions(**wire.GEOMETRY), topic).frames
    assert isinstance(frame.ping.geometry, PolarGeometry)
    assert np.array_equal(frame.ping.image, pixels)
