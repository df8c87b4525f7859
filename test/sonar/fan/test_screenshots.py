"""Fans as viewers show them. A picture gives the right positions, or none."""

import math

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import tyre_ping

from sonar_synth_ros import read_frames
from sonar_synth_ros.errors import SonarError
from sonar_synth_ros.settings.options import GeometryOptions
from sonar_synth_ros.sim import Simulator
from sonar_synth_ros.sonar import FanGeometry, PingBuilder, PolarGeometry, UnknownLayout
from sonar_synth_ros.sonar.pictures import write_png

RANGE = {"range_min": 0, "range_max": 10}


def screenshot(seed, fov=None, lit=1.0, rings=None, crop=0.0, jpeg=False, surround=None):
    """A viewer's window with a title bar, a panel, a logo and text. Also its apex and radius."""
    rng = np.random.default_rng(seed)
    height, width = rng.choice([(480, 720), (720, 1280), (600, 800)]).tolist()
    half = math.radians(fov or rng.uniform(28, 132)) / 2
    panel, title = int(rng.uniform(0.12, 0.25) * width), int(0.07 * height)
    room = min((width - panel) / 2 / math.sin(half), height - title)
    radius = room * (rng.uniform(0.75, 0.95) if not crop else 1 + crop)
    apex = (width - panel) / 2, min(title + (height - title + radius) / 2, height - 4)
    y, x = np.mgrid[:height, :width] + 0.5
    distance, bearing = np.hypot(x - apex[0], y - apex[1]), np.arctan2(x - apex[0], apex[1] - y)
    patches = cv2.resize(
        np.random.default_rng([seed, int(lit * 1e6)]).random((7, 9)), (width, height)
    )
    echoes = rng.rayleigh(rng.uniform(12, 50), (height, width)) * (patches <= lit)
    surround = rng.choice([0, 12, 48, 75, 255]) if surround is None else surround
    picture = np.where((distance < radius) & (abs(bearing) < half), echoes, surround)
    picture = picture.clip(0, 255).astype(np.uint8)
    centre, degrees = tuple(map(round, apex)), math.degrees(half)
    for share in (0.25, 0.5, 0.75, 1) if (rng.random() < 0.5 if rings is None else rings) else ():
        size = round(share * radius)
        cv2.ellipse(picture, centre, (size, size), -90, -degrees, degrees, 150)
        edge = np.array([-math.sin(half), -math.cos(half)]) * size
        for sign in (1, -1):
            cv2.line(picture, centre, (apex + edge * (sign, 1)).round().astype(int).tolist(), 150)
        cv2.putText(
            picture,
            f"{10 * share:g} m",
            (apex + edge + (-55, 22)).astype(int).tolist(),
            0,
            0.45,
            200,
        )
    picture[:title], picture[title:, width - panel :] = 62, 100
    for row, text in enumerate(("Sonar viewer", "Range 10 m", "Gain 55 %")):
        cv2.putText(picture, text, (width - panel + 5, 20 + 45 * row), 0, 0.5, 230)
    cv2.circle(picture, (30, height - 30), 18, 180, cv2.FILLED)
    if jpeg:
        picture = cv2.imdecode(cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 85])[1], 0)
    return picture, apex, radius


def assert_is_the_fan(geometry, apex, radius):
    assert isinstance(geometry, FanGeometry)
    range_m, bearing = geometry.locate(apex[0] + 0.1 * radius, apex[1] - 0.6 * radius)
    assert range_m == pytest.approx(10 * math.hypot(0.1, 0.6), abs=0.15)
    assert math.degrees(bearing) == pytest.approx(math.degrees(math.atan2(0.1, 0.6)), abs=1)


def geometry_of(picture, **options):
    return PingBuilder(GeometryOptions(**RANGE, **options))(picture).geometry


@given(st.integers(0, 10_000), st.booleans())
def test_a_fan_is_found_among_panels_rings_text_and_logos(seed, jpeg):
    picture, *truth = screenshot(seed, jpeg=jpeg)
    assert_is_the_fan(geometry_of(picture), *truth)


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_whichever_way_it_opens(turns):
    geometry = geometry_of(np.ascontiguousarray(np.rot90(screenshot(1, fov=100)[0], turns)))
    assert geometry.near == ["bottom", "right", "top", "left"][turns]
    assert math.degrees(2 * geometry.half_angle) == pytest.approx(100, abs=1.5)


@pytest.mark.parametrize("seed", range(6))
def test_a_fan_whose_edges_are_cropped_is_found(seed):
    picture, *truth = screenshot(seed, fov=120, crop=0.12)
    assert_is_the_fan(geometry_of(picture), *truth)


@pytest.mark.parametrize("seed", range(6))
def test_a_dark_fan_is_found_by_its_rings(seed):
    picture, *truth = screenshot(seed, lit=0.25, rings=True, surround=0)
    assert_is_the_fan(geometry_of(picture), *truth)


@settings(max_examples=60)
@given(st.integers(0, 10_000), st.floats(0.1, 0.7), st.sampled_from([0, 0, 0.4, 1.5]))
def test_a_dim_or_much_cropped_fan_gives_the_right_positions_or_none(seed, lit, crop):
    picture, *truth = screenshot(seed, lit=lit, rings=False, crop=crop, surround=0)
    if not isinstance(geometry := geometry_of(picture, fov=None), UnknownLayout):
        assert_is_the_fan(geometry, *truth)


@pytest.mark.parametrize("fov", [60, 90, 120])
def test_a_crop_round_the_apex_is_not_taken_for_a_polar_ping(fov):
    picture, (x, y), radius = screenshot(1, fov=fov, rings=False, surround=10)
    x, y, reach = round(x), round(y), round(0.2 * radius)
    crop = cv2.resize(picture[y - 3 * reach : y, x - reach : x + reach], (256, 384))
    assert not isinstance(geometry_of(crop), PolarGeometry)


def test_an_aperture_that_is_not_the_drawn_one_is_warned_of_once(caplog):
    picture, *_ = screenshot(1, fov=70)
    for fov in (72, 130):
        build = PingBuilder(GeometryOptions(fov=fov))
        build(picture), build(picture)
    [warning] = caplog.messages
    assert "bearings follow fov, which is 130" in warning


def test_dim_frames_show_their_fan_together_and_the_first_ones_gain_too(tmp_path):
    for index in range(16):
        picture, *truth = screenshot(5, fov=110, lit=0.3 + index / 1e4, rings=False, surround=0)
        write_png(tmp_path / f"{index}.png", picture)
        assert index or isinstance(geometry_of(picture), UnknownLayout)
    frames = list(read_frames(tmp_path, **RANGE))
    assert len(frames) == 16
    for frame in frames:
        assert_is_the_fan(frame.ping.geometry, *truth)


def test_where_the_layout_is_in_doubt_boxes_come_with_no_position_and_one_message(cli, tmp_path):
    picture = np.zeros((500, 700), np.uint8)
    picture[120:380, 200:456] = tyre_ping().ping.image[140:]
    (tmp_path / "dive").mkdir()
    for name in "ab":
        write_png(tmp_path / f"dive/{name}.png", picture)
    status, printed, errors = cli("detect", tmp_path / "dive", "--fov", 90, "--range", 0, 10)
    assert (status, errors.count("\n"), "--layout" in errors, "--apex" in errors) == (
        0,
        1,
        True,
        True,
    )
    assert ("a.png: " in printed, "b.png: " in printed) == (True, True)
    assert ("nothing" in printed, " m" in printed, "deg" in printed) == (False, False, False)


def test_a_user_can_state_the_fan():
    picture, apex, radius = screenshot(2, fov=90, lit=0.1, rings=False, surround=0)
    assert_is_the_fan(geometry_of(picture, apex=apex, radius=radius, fov=90), apex, radius)
    with pytest.raises(SonarError, match="give all three"):
        GeometryOptions(apex="1,2")
    with pytest.raises(SonarError, match="lies outside"):
        geometry_of(picture, apex="9000,9000", radius=50, fov=90)


def test_simulated_pings_are_read_as_polar():
    simulator = Simulator()
    kinds = [type(geometry_of(simulator.ping(seed).ping.image)) for seed in range(150)]
    assert set(kinds) == {PolarGeometry}
