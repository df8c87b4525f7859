import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sonar_synth_ros.errors import SonarError
from sonar_synth_ros.settings.options import GeometryOptions
from sonar_synth_ros.sonar import PingBuilder, Pinhole, PlainGeometry
from sonar_synth_ros.sonar.depth import base_image, depth_to_polar

UWSIM = Pinhole(257.986, 257.341, 160, 120)


def ramp():
    depth = np.linspace(5, 2, 240, dtype=np.float32)[:, None].repeat(320, 1)
    depth[:20], depth[100:120, :40], depth[100:120, -40:] = np.inf, np.nan, -np.inf
    return depth


def test_near_is_bright_and_what_has_no_distance_is_dark():
    base = base_image(ramp(), np.random.default_rng(0))
    assert (base.dtype, base.min(), base.max()) == (np.uint8, 0, 255)
    grey = base.mean(axis=2)
    assert (np.diff(grey[20:, 50:250].reshape(11, -1).mean(axis=1)) > 0).all()
    assert max(grey[:20].mean(), grey[100:120, :40].mean()) < 50 < 200 < grey[100:120, -40:].mean()
    assert 3 < grey[:20].std() < 15


def test_millimetres_give_what_metres_do():
    metres = np.nan_to_num(ramp(), posinf=0, neginf=0)
    forms = metres, (metres * 1000).round().astype(np.uint16)
    first, second = (base_image(each, np.random.default_rng(0)).astype(int) for each in forms)
    assert np.abs(first - second).mean() < 1
    assert len({depth_to_polar(each, UWSIM)[1] for each in forms}) == 1


@pytest.mark.parametrize("value", [np.inf, -np.inf, np.nan, 0, 3])
@pytest.mark.parametrize("layout", ["depth", "depth_ping"])
def test_an_even_frame_gives_finite_values(layout, value):
    build = PingBuilder(GeometryOptions(layout=layout))
    assert np.isfinite(build(np.full((24, 32), value, np.float32), UWSIM).image).all()


@given(st.integers(5, 314), st.integers(5, 234), st.floats(1, 8), st.floats(100, 220))
def test_a_patch_echoes_at_its_slant_range_and_bearing(column, row, ahead, cx):
    depth, camera = np.full((240, 320), np.inf, np.float32), Pinhole(258, 250, cx, 120)
    depth[row - 1 : row + 2, column] = ahead
    image, geometry = depth_to_polar(depth, camera, (0, 12))
    y, x = np.unravel_index(image.argmax(), image.shape)
    right, down = (column - cx) / 258 * ahead, (row - 120) / 250 * ahead
    distance, bearing = geometry.locate(x + 0.5, y + 0.5)
    assert distance == pytest.approx(math.hypot(ahead, right, down), abs=1.5 * 12 / len(image))
    assert bearing == pytest.approx(math.atan2(right, ahead), abs=1e-5)


def test_a_floor_has_no_gaps_and_a_box_on_it_casts_a_shadow():
    fall = (np.arange(240)[:, None].repeat(320, 1) - 120) / UWSIM.fy * math.cos(0.6) + math.sin(0.6)
    depth = (2 / fall).astype(np.float32)
    depth[90:130, 150:170] = depth[130, 0]
    image, geometry = depth_to_polar(depth, UWSIM, (2.5, 6))
    assert image[:, 100].all()
    ranges = np.array(geometry.ranges)
    assert not image[(ranges > 3.45) & (ranges < 4.2), 160].any()
    assert image[:, 160].max() > 2 * image[:, 100].max()


def test_auto_takes_a_frame_as_depth_only_on_evidence():
    def is_depth(*frame):
        return isinstance(PingBuilder()(*frame).geometry, PlainGeometry)

    finite = np.nan_to_num(ramp(), posinf=9, neginf=1)
    assert is_depth(ramp())
    assert is_depth(finite, UWSIM)
    assert not is_depth(finite)
    stream = map(PingBuilder(), (ramp(), finite, finite.astype(np.uint8)))
    assert [type(ping.geometry) is PlainGeometry for ping in stream] == [True, True, False]


def test_a_ping_needs_a_calibration():
    with pytest.raises(SonarError, match="CameraInfo"):
        PingBuilder(GeometryOptions(layout="depth_ping"))(ramp())
    with pytest.raises(SonarError, match="not calibrated"):
        Pinhole(0, 0, 0, 0)
