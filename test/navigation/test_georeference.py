"""Latitudes from odometry and fixes: each is right, or its stated error covers the truth."""

import cmath
import csv
import math

import numpy as np
import pytest
from bag_writers import ros2_bag
from producers import ROS2, filled, header
from support import tyre_ping

from sonar_synth_ros.messages.decode.poses import PoseDecoder
from sonar_synth_ros.messages.definitions import FIX, IMAGE, ODOMETRY
from sonar_synth_ros.navigation.earth import moved_on_earth, offsets_from
from sonar_synth_ros.navigation.navigator import Navigator
from sonar_synth_ros.settings.options import TrackOptions
from sonar_synth_ros.sonar import Frame

ORIGIN, START = (-33.9, 151.2), 10_000
MOUNTING = "0,0,0,0,0,0"


def odometry(seconds, place):
    pose = {"position": {"x": place.real, "y": place.imag}, "orientation": {"w": 1}}
    fields = {"header": header(START + seconds, "odom"), "child_frame_id": "base_link"}
    return "/odom", ODOMETRY, fields | {"pose": {"pose": pose}}


def fix(seconds, place, sigma=0.0):
    latitude, longitude = moved_on_earth(*ORIGIN, place)
    fields = {
        "header": header(START + seconds, "gps"),
        "latitude": latitude,
        "longitude": longitude,
    }
    return "/gps", FIX, fields | {"position_covariance": np.eye(3).ravel() * sigma**2}


def miss(latitude, longitude, truth):
    return abs(offsets_from(*ORIGIN, np.array([[latitude, longitude]]))[0] - truth)


def dive(fixes, seconds=325, turn=0.0, restart=math.inf, stretch=1.0):
    """Runs along the odometry's X at 1 m/s. `fixes` gives those of a second and a true place.

    Returns how far off the last place is and its stated error, if it has one, and the warnings.
    """
    warnings, heading = [], cmath.rect(stretch, math.radians(turn))
    options = TrackOptions(mounting=MOUNTING)
    navigator = Navigator(options, warnings.append)
    decode = PoseDecoder(navigator, options, warnings.append)
    for now in range(seconds + 1):
        shown = complex(now - restart if now >= restart else now)
        for topic, kind, fields in (odometry(now, shown), *fixes(now, now * heading)):
            decode(topic, kind, filled(ROS2, kind, fields))
    place = navigator.place(Frame(tyre_ping().ping, (START + seconds) * 10**9))
    found = place.earth.locate(place.pose.translation, place.progress, 0)
    told = " ".join([*warnings, navigator.fix_problem or ""])
    return found and (miss(*found[:2], seconds * heading), found.error), told


def scattered(seed, until=25, sigma=3.0, stated=3.0, memory=0.0):
    rng, error = np.random.default_rng(seed), 0j

    def fixes(now, place):
        nonlocal error
        fresh = math.sqrt(1 - memory**2) if now else 1
        error = memory * error + fresh * complex(*rng.normal(0, sigma, 2))
        return [fix(now, place + error, stated)] * (now <= until)

    return fixes


@pytest.mark.parametrize("stated", [3.0, 0.0, 0.5])
def test_a_short_scattered_run_at_the_surface_does_not_turn_a_right_frame(stated):
    for seed in range(20):
        (off, error), _ = dive(scattered(seed, stated=stated))
        assert off < min(5, error)


@pytest.mark.parametrize(("sigma", "count"), [(100, 1), (3, 1), (3, 7), (1000, 250)])
def test_a_wild_or_repeated_last_fix_counts_for_nothing(sigma, count):
    good = scattered(1)

    def fixes(now, place):
        wild = 25 + 80j + (now * 0.01 if count < 10 else 0)
        return good(now, place) or [fix(now, wild, sigma)] * (now <= 25 + count)

    (off, error), _ = dive(fixes)
    assert off < min(5, error)


@pytest.mark.parametrize("turn", [2, 12, -100, 180])
def test_a_turned_frame_is_measured(turn):
    (off, error), told = dive(scattered(0, 300, sigma=0, stated=0), 600, turn)
    assert off < 1 < error < 20
    assert ("is turned" in told) == (turn != 2)


@pytest.mark.parametrize(("until", "memory"), [(0, 0), (3, 0), (25, 0), (25, 0.95), (200, 0.95)])
@pytest.mark.parametrize("turn", [0, 12, 90])
def test_the_stated_error_covers_an_unseen_turn_lasting_errors_and_drift(until, memory, turn):
    runs = (dive(scattered(n, until, memory=memory), turn=turn, stretch=1.02) for n in range(10))
    assert sum(off > error for (off, error), _ in runs) <= 1


def test_after_the_odometry_restarts_there_is_no_latitude_until_the_next_fix():
    found, told = dive(scattered(0), restart=40)
    assert (found, "odometry restarts" in told) == (None, True)
    early = scattered(0)
    (off, error), _ = dive(
        lambda now, at: early(now, at) or [fix(now, at)] * (now > 320), restart=40
    )
    assert off < min(1, error)


@pytest.mark.parametrize("offset", [18, -18, 3600, -3600])
def test_fixes_on_another_clock_go_by_their_arrival_and_the_offset_is_named(offset):
    (off, error), told = dive(lambda now, place: [fix(now + offset, place)] * (now < 100))
    assert off < min(2, error)
    assert f"s {'ahead of' if offset > 0 else 'behind'} that of the poses" in told


def test_a_late_acoustic_fix_keeps_its_own_stamp():
    (off, _), told = dive(lambda now, place: [fix(now - 6, place - 6)] * (now >= 6))
    assert (off < 0.1, told.strip()) == (True, "")


def tracks_of(cli, tmp_path, messages):
    flags = "--fov", 90, "--range", 0.5, 6.5, "--mounting", MOUNTING, "--out", tmp_path / "trial"
    assert cli("detect", ros2_bag(tmp_path / "dive", messages), *flags)[0] == 0
    return list(csv.DictReader((tmp_path / "trial/tracks.csv").open()))


def pings(seconds):
    picture = tyre_ping().ping.image
    fields = {
        "height": 400,
        "width": 256,
        "step": 256,
        "encoding": "mono8",
        "data": picture.ravel(),
    }
    return [
        ("/fls", IMAGE, fields | {"header": header(START + seconds + n / 10)}) for n in range(6)
    ]


def test_an_early_contact_gains_from_later_fixes(cli, tmp_path):
    turn, messages = cmath.rect(1, 0.7), [odometry(0, 0j), *pings(0), odometry(1, 0j)]
    for now in range(2, 120):
        messages += [odometry(now, now + 0j), *[fix(now, now * turn, 0.1)] * (now > 60)]
    [track] = tracks_of(cli, tmp_path, messages)
    truth = cmath.rect(4, math.radians(-20)) * turn
    off = miss(float(track["latitude"]), float(track["longitude"]), truth)
    assert off < 0.3 < float(track["error_m"]) < 10
    assert f"{float(track['latitude']):.6f}, " in (tmp_path / "trial/report.html").read_text()


def test_tracks_do_not_outlive_a_restart_and_keep_their_own_latitude(cli, tmp_path):
    out = [each for now in range(2, 40) for each in (odometry(now, now + 0j), fix(now, now + 0j))]
    messages = [odometry(0, 0j), *pings(0), odometry(1, 0j), *out]
    messages += [odometry(40, 0j), *pings(40), odometry(41, 0j)]
    before, after = tracks_of(cli, tmp_path, messages)
    assert (bool(before["latitude"]), after["latitude"]) == (True, "")


def test_fixes_that_meet_no_pose_are_named_as_the_cause(cli, tmp_path, caplog):
    messages = [odometry(0, 0j), *pings(0), odometry(1, 0j), fix(3600, 0j), fix(3601, 1j)]
    [track] = tracks_of(cli, tmp_path, messages)
    assert (track["latitude"], "share a clock" in caplog.text) == ("", True)
