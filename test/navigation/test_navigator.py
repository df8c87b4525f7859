"""Poses from bags, through the one source that also serves the node."""

import math
from dataclasses import replace

import numpy as np
import pytest
from bag_writers import mcap_file, ros1_bag, ros2_bag
from producers import filled, header, image
from support import tyre_ping

from sonar_synth_ros.errors import SonarError
from sonar_synth_ros.messages.decode.poses import PoseDecoder
from sonar_synth_ros.messages.definitions import FIX, IMAGE, ODOMETRY, TRANSFORMS
from sonar_synth_ros.messages.typestore import builtin_typestore
from sonar_synth_ros.navigation.navigator import Navigator
from sonar_synth_ros.navigation.transforms import FrameTree
from sonar_synth_ros.recordings.formats import open_recording
from sonar_synth_ros.settings.options import TrackOptions
from sonar_synth_ros.sonar import Z_FORWARD, Frame

MOUNTING = "1,0,0,0,0,0"
NORTH = {"z": math.sqrt(0.5), "w": math.sqrt(0.5)}


def stamped(seconds, frame):
    return header(seconds) | {"frame_id": frame}


def ping(seconds):
    return "/fls", IMAGE, image(np.eye(16, dtype=np.uint8), "mono8") | {"header": header(seconds)}


def tf(seconds, parent, child, shift, turn=None, topic="/tf"):
    moved = {"translation": dict(zip("xyz", shift, strict=True)), "rotation": turn or {"w": 1}}
    link = {"header": stamped(seconds, parent), "child_frame_id": child, "transform": moved}
    return topic, TRANSFORMS, {"transforms": [link]}


def odometry(seconds, topic="/odom", turn=NORTH):
    """Northward, at 1 m/s from 100 s."""
    pose = {"position": {"y": seconds - 100}, "orientation": turn}
    fields = {"header": stamped(seconds, "odom"), "child_frame_id": "base_link"}
    return topic, ODOMETRY, fields | {"pose": {"pose": pose}}


def driven(seconds):
    return tf(seconds, "/odom", "base_link", (0, seconds - 100, 0), NORTH)


STATIC = tf(0, "base_link", "head", (1, 0, 0), topic="/tf_static")
BY_TF = [STATIC, driven(100), ping(101), driven(102)]
BY_ODOMETRY = [odometry(100), ping(101), odometry(102)]


def read(tmp_path, messages, write=ros2_bag, **options):
    recording = open_recording(write(tmp_path / "dive.bag", messages), TrackOptions(**options))
    return [frame.place for frame in recording.frames], " ".join(recording.notes)


@pytest.mark.parametrize(
    ("messages", "options"),
    [
        (BY_TF, {}),
        (BY_TF[1:], {"mounting": MOUNTING}),
        ([STATIC, *BY_ODOMETRY], {}),
        (BY_ODOMETRY, {"mounting": MOUNTING}),
        ([odometry(100), odometry(101), ping(101)], {"mounting": MOUNTING}),
        (
            [odometry(100, "/truth"), odometry(101, turn={"w": 0}), *BY_ODOMETRY],
            {"mounting": MOUNTING},
        ),
        ([tf(0, "map", "odom", (9, 9, 9), topic="/tf_static"), *BY_TF], {"world_frame": "odom"}),
    ],
)
def test_every_source_gives_the_same_place(tmp_path, messages, options):
    [place], _ = read(tmp_path, messages, **options)
    assert place.world == "odom"
    assert place.pose(np.array([3.0, 1, 0])) == pytest.approx((-1, 5, 0))


def test_a_ros_1_bag_has_poses_too(tmp_path):
    [place], _ = read(tmp_path, BY_ODOMETRY, ros1_bag, mounting=MOUNTING)
    assert place.pose.translation == pytest.approx((0, 2, 0))


@pytest.mark.parametrize(
    ("messages", "options", "cause"),
    [
        (BY_ODOMETRY, {}, "set mounting"),
        (BY_TF[1:], {}, "set mounting"),
        ([STATIC, driven(50), driven(51), ping(101)], {}, "no pose near"),
        ([STATIC, odometry(100, "/other"), *BY_ODOMETRY], {}, "one of /odom, /other"),
        (BY_TF, {"world_frame": "utm"}, "no pose places"),
        ([tf(101, "base_link", "head", (1, 0, 0)), ping(101)], {}, ""),
        (BY_TF, {"pose": "none"}, ""),
    ],
)
def test_no_place_is_invented_and_the_cause_is_named(tmp_path, messages, options, cause):
    places, notes = read(tmp_path, messages, **options)
    assert (places, cause in notes, bool(notes)) == ([None], True, bool(cause))


def test_bad_settings_are_errors(tmp_path):
    with pytest.raises(SonarError, match="/typo has no Odometry; there is /odom"):
        read(tmp_path, BY_ODOMETRY, odometry_topic="/typo")
    with pytest.raises(SonarError, match="mounting is 6 numbers"):
        TrackOptions(mounting="1,2,nan,0,0,0")


def test_a_fix_from_the_surface_serves_the_dive_and_bad_ones_are_passed_over(tmp_path):
    def fix(seconds, latitude, longitude=5.0, status=0):
        place = {"latitude": latitude, "longitude": longitude, "status": {"status": status}}
        return "/gps", FIX, place | {"header": stamped(seconds, "gps")}

    bad = [fix(102, 0, 0), fix(102, 10, status=-1), fix(102, math.nan)]
    messages = [odometry(100), fix(101, 60), odometry(102), *bad, odometry(900), ping(900)]
    [place], _ = read(tmp_path, messages, mounting=MOUNTING)
    *found, error = place.earth.locate(place.pose.translation, place.progress, 0)
    assert found == pytest.approx((60 + 800 / 111_412, 5), abs=1e-6)
    # One fix shows no heading, so the vehicle may as well have gone south.
    assert error > 1600


def test_mounting_describes_the_head_whichever_axis_the_beams_look_down():
    options = TrackOptions(mounting="0,0,0,0,30,0")
    navigator, message = (
        Navigator(options, print),
        filled(builtin_typestore(), ODOMETRY, odometry(100)[2]),
    )
    PoseDecoder(navigator, options, print)("/odom", ODOMETRY, message)
    along_z = replace(tyre_ping().ping, axes=Z_FORWARD)
    place = navigator.place(Frame(along_z, 100 * 10**9, "acoustic"))
    assert place.pose(np.array([0.0, 1, 2])) == pytest.approx((-1, 3**0.5, -1))


@pytest.mark.parametrize("vehicle", ["auv/base_link", "girona500", "base_footprint"])
def test_mounting_is_on_the_vehicle_whatever_its_frame_is_called(tmp_path, vehicle):
    moves = [tf(seconds, "odom", vehicle, (0, seconds - 100, 0), NORTH) for seconds in (100, 102)]
    arm = tf(100, vehicle, "arm", (5, 5, 5))
    [place], _ = read(tmp_path, [moves[0], arm, ping(101), moves[1]], mounting=MOUNTING)
    assert place.pose.translation == pytest.approx((0, 2, 0))


def test_of_two_vehicles_none_is_guessed(tmp_path):
    both = [tf(101, "odom", f"{name}/base_link", (x, 0, 0)) for x, name in enumerate("ab")]
    bag = ros2_bag(tmp_path / "dive", [*both, ping(101)])
    recording = open_recording(bag, TrackOptions(mounting=MOUNTING))
    assert [frame.place for frame in recording.frames] == [None]
    assert "set vehicle_frame to one of a/base_link, b/base_link" in recording.notes[0]
    [frame] = open_recording(
        bag, TrackOptions(mounting=MOUNTING, vehicle_frame="b/base_link")
    ).frames
    assert frame.place.pose.translation == pytest.approx((2, 0, 0))


@pytest.mark.parametrize("slash", ["", "/"])
@pytest.mark.parametrize("kind", [TRANSFORMS, "tf/msg/tfMessage"])
def test_old_forms_of_tf_are_read(tmp_path, slash, kind):
    messages = [
        (slash + topic[1:], kind if each == TRANSFORMS else each, fields)
        for topic, each, fields in BY_TF
    ]
    [place], notes = read(tmp_path, messages, ros1_bag)
    assert (place.pose.translation, notes) == (pytest.approx((0, 2, 0)), "")


def test_pings_and_poses_in_separate_files_are_merged_by_time(tmp_path):
    (tmp_path / "dive").mkdir()
    mcap_file(tmp_path / "dive/a.mcap", [ping(100 + n) for n in range(40)])
    mcap_file(tmp_path / "dive/b.mcap", [odometry(100 + n) for n in range(40)])
    frames = open_recording(tmp_path / "dive", TrackOptions(mounting=MOUNTING)).frames
    assert [frame.place.pose.translation[1] for frame in frames] == pytest.approx(range(1, 41))


def test_a_motion_is_continued_briefly_and_a_loop_replaces_it():
    tree = FrameTree()

    def x_at(seconds):
        pose = tree.lookup("odom", "base", round(seconds * 1e9))
        return pose and pose.translation[0]

    for seconds in (10, 11, 12):
        tree.add("odom", "base", seconds * 10**9, (2.0 * seconds, 0, 0, 0, 0, 0, 1))
    assert [x_at(each) for each in (9, 10.5, 12.5, 14)] == [None, 21, 25, None]
    tree.add("odom", "base", 10 * 10**9, (0, 0, 0, 0, 0, 0, 1))
    assert [x_at(10), x_at(12)] == [0, None]
