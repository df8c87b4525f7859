import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sonar_synth_ros.errors import SonarError
from sonar_synth_ros.settings.options import GeometryOptions
from sonar_synth_ros.sim import Simulator
from sonar_synth_ros.sonar import Cfar, FanGeometry, PingBuilder, PolarGeometry, draw_fan
from sonar_synth_ros.sonar.fan.outline import find_fan
from sonar_synth_ros.sonar.pictures import list_pictures, read_picture


def fan_in(image):
    geometry = PingBuilder()(image).geometry
    return geometry if isinstance(geometry, FanGeometry) else None


def fan_picture(fov=60, near_range=0.2, surround=0, low=20, high=200):
    polar = np.random.default_rng(0).integers(low, high, (300, 128), np.uint8)
    geometry = PolarGeometry.even(polar.shape, fov=math.radians(fov), window=(near_range, 1))
    picture = np.pad(draw_fan(polar, geometry, 450)[0], 12)
    return np.where(picture == 0, surround, picture).astype(np.uint8)


@given(st.floats(25, 130), st.floats(0, 0.35), st.sampled_from([0, 255]), st.integers(0, 3))
def test_the_outline_is_found_however_the_fan_lies(fov, near_range, surround, turns):
    fan = find_fan(np.rot90(fan_picture(fov, near_range, surround), turns))
    assert fan.near == ["bottom", "right", "top", "left"][turns]
    assert math.degrees(2 * fan.half_angle) == pytest.approx(fov, abs=1.5)
    assert fan.outer == pytest.approx(450, rel=0.025)


@pytest.mark.parametrize("surround", [0, 255])
def test_jpeg_text_and_a_colour_bar_do_not_hide_it(surround):
    picture = fan_picture(surround=surround)
    cv2.putText(picture, "10 m", (5, 370), cv2.FONT_HERSHEY_SIMPLEX, 0.6, 128)
    picture[250:360, -20:-8] = 128
    fan = find_fan(cv2.imdecode(cv2.imencode(".jpg", picture, [1, 80])[1], 0))
    assert math.degrees(2 * fan.half_angle) == pytest.approx(60, abs=3)


def test_a_white_surround_is_no_echo():
    picture = fan_picture(surround=255, low=60, high=80)
    picture[150:156, 230:240] = 250
    mask = Cfar().mask(PingBuilder()(picture))
    assert mask[150:156, 230:240].mean() > 128
    assert np.count_nonzero(mask[picture == 255]) < 20


def test_a_blank_frame_keeps_the_fan_before_it():
    build, picture = PingBuilder(), fan_picture()
    assert isinstance(fan := build(picture).geometry, FanGeometry)
    assert build(np.zeros_like(picture)).geometry == fan
    polar = np.random.default_rng(0).integers(256, size=picture.shape, dtype=np.uint8)
    assert isinstance(build(polar).geometry, PolarGeometry)


def test_a_fan_without_an_outline_needs_its_aperture():
    blank = np.zeros((100, 100), np.uint8)
    with pytest.raises(SonarError, match=r"no fan outline shows.*fov"):
        PingBuilder(GeometryOptions(layout="fan"))(blank)
    assert PingBuilder(GeometryOptions(layout="fan", fov=50))(blank).geometry.apex == (50, 100)


def test_simulated_polar_pings_are_no_fans():
    simulator = Simulator()
    assert not any(fan_in(simulator.ping(seed).ping.image) for seed in range(60))


@pytest.mark.parametrize(
    ("name", "near", "fov"),
    [("aris_tank/val", "bottom", (23, 31)), ("oculus_models/val", "top", (124, 133)),
     ("blueview_screenshot", "bottom", (127, 133))],
)  # fmt: skip
def test_real_fans(data, name, near, fov):
    paths = list_pictures(data / name)
    assert paths
    for path in paths:
        fan = fan_in(read_picture(path))
        assert fan.near == near
        assert fov[0] < math.degrees(2 * fan.half_angle) < fov[1]


def test_real_frames_that_are_no_fans(data):
    paths = list_pictures(data / "oculus_seabed") + list_pictures(data / "sidescan_effigy")
    assert paths
    frames = [*map(read_picture, paths), *np.load(data / "holoocean/frames.npz")["ImagingSonar"]]
    assert not any(map(fan_in, frames))


@given(st.floats(30, 120), st.floats(0.6, 0.95), st.sampled_from([0, 255]), st.booleans())
def test_a_stream_follows_a_change_of_fan_or_layout_at_once(fov, share, surround, narrower):
    first = fan_picture(fov, surround=surround)
    (height, width), second = first.shape, np.full_like(first, surround)
    small = cv2.resize(first, None, fx=share, fy=share)
    if narrower:
        small = fan_picture(share * fov, surround=surround)[:height]
    left = (width - small.shape[1]) // 2
    second[: len(small), left : left + small.shape[1]] = small
    polar = np.random.default_rng(0).integers(256, size=first.shape, dtype=np.uint8)
    build = PingBuilder()
    for picture in [polar] * 6 + [first, first, second, first, polar]:
        seen, alone = build(picture).geometry, PingBuilder()(picture).geometry
        assert type(seen) is type(alone)
        assert seen.sector == pytest.approx(alone.sector, rel=0.02, abs=0.01)
