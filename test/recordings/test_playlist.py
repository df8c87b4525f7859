import numpy as np
import pytest
from bag_writers import bag_of
from producers import BEARING, GEOMETRY, RANGE, UWSIM, brightest, producers, spot

from sonar_synth_ros.messages.decode.decoder import PingDecoder
from sonar_synth_ros.messages.definitions import ARIS_INFO, IMAGE, PROJECTED
from sonar_synth_ros.messages.typestore import builtin_typestore
from sonar_synth_ros.recordings.playlist import Playlist
from sonar_synth_ros.settings.options import GeometryOptions

PRODUCERS = producers(spot())


def first_ping(playlist, **options):
    kind, first = playlist.topics[playlist.ping_topic], next(iter(playlist))
    message = builtin_typestore().deserialize_cdr(first.data, kind)
    return kind, PingDecoder(GeometryOptions(**options))(kind, message)


@pytest.mark.parametrize("name", ["dave in ROS 1", "apl, SonarImage", "ensta", "aris"])
def test_pings_keep_their_geometry_without_their_drivers_package(name, tmp_path):
    playlist = Playlist(bag_of(tmp_path, PRODUCERS[name]), None, {IMAGE, PROJECTED}.__contains__)
    kind, ping = first_ping(playlist)
    assert (kind, brightest(ping)) == (PROJECTED, pytest.approx((RANGE, BEARING), abs=0.01))
    assert playlist.skipped == [f"/aris/sonar_info ({ARIS_INFO})"] * (name == "aris")


def test_with_no_sonar_type_installed_pings_play_as_pictures_port_first(tmp_path, caplog):
    playlist = Playlist(bag_of(tmp_path, PRODUCERS["dave in ROS 2"]), None, IMAGE.__eq__)
    kind, ping = first_ping(playlist, **GEOMETRY)
    assert (kind, brightest(ping)[1]) == (IMAGE, pytest.approx(BEARING, abs=0.01))
    assert "install marine_acoustic_msgs" in caplog.text


def test_a_ros1_bag_plays_with_its_camera_info(tmp_path):
    playlist = Playlist(bag_of(tmp_path, UWSIM), None, lambda _: True)
    image, info = (
        builtin_typestore().deserialize_cdr(d, playlist.topics[t]) for _, t, d in playlist
    )
    assert (image.header.frame_id, image.encoding, info.k[0]) == ("head", "32FC1", 258)


def test_arrays_play_untouched_at_a_usual_rate(tmp_path):
    stack = np.random.default_rng(0).random((3, 20, 30), np.float32)
    np.save(tmp_path / "a.npy", stack)
    playlist = Playlist(tmp_path / "a.npy", None, lambda _: True)
    assert [each.time for each in playlist] == [0, 10**8, 2 * 10**8]
    assert np.array_equal(first_ping(playlist)[1].image, stack[0])
