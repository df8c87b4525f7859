import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from fidelity import Fidelity
from support import assert_imports_nothing_heavy, tyre_ping

from sonar_synth_ros.errors import SonarError
from sonar_synth_ros.sim import SimConfig, Simulator
from sonar_synth_ros.sonar import FanGeometry, PingBuilder, draw_fan
from sonar_synth_ros.style import StyleModel, Stylist
from sonar_synth_ros.style.model import find_style

SHIPPED = ["seabed", "sea", "oculus"]


@pytest.mark.parametrize("style", SHIPPED)
@pytest.mark.parametrize("shape", [(399, 513), (512, 512), (1000, 48), (48, 1000)])
def test_a_point_target_stays_where_it_is(style, shape):
    image = np.random.default_rng(0).rayleigh(20, shape).astype(np.uint8)
    y, x = shape[0] * 2 // 3, shape[1] // 3
    image[y - 2 : y + 3, x - 2 : x + 3] = 255
    ping = PingBuilder()(image)
    styled = Stylist(style)(ping)
    assert (styled.image.shape, styled.image.dtype) == (shape, np.uint8)
    assert styled.geometry == ping.geometry
    assert cv2.minMaxLoc(cv2.GaussianBlur(styled.image, (0, 0), 2))[3] == pytest.approx(
        (x, y), abs=2
    )


@pytest.mark.parametrize("style", SHIPPED)
def test_simulated_targets_are_neither_moved_nor_erased(style):
    simulator, stylist, kept = Simulator(SimConfig(bins=320, beams=192)), Stylist(style), Fidelity()
    for frame in map(simulator.ping, range(15)):
        styled = stylist(frame.ping)
        assert np.abs(styled.image - frame.ping.scaled.astype(int)).mean() > 3
        kept.add(frame.ping.scaled, styled.scaled, frame.annotations)
    assert len(kept.shifts) > 10
    assert (max(kept.shifts) <= 2, kept.erased) == (True, 0)


def test_a_fan_stays_a_fan_and_its_tyre_a_tyre(detector):
    ping = tyre_ping().ping
    fan = PingBuilder()(np.rot90(draw_fan(np.maximum(ping.image, 1), ping.geometry)[0]))
    result = detector(Stylist()(fan).image)
    assert isinstance(result.ping.geometry, FanGeometry)
    assert result.detections[0].box == pytest.approx(detector(fan).detections[0].box, abs=5)


def test_a_blend_lies_between_its_styles():
    first, second, whole, half = (
        Stylist(style)(tyre_ping().ping).image.astype(int)
        for style in ("seabed", "sea", "seabed=2, sea=0", "stylebank:seabed,sea")
    )
    assert np.array_equal(whole, first)
    apart = np.abs(first - second).mean()
    assert all(0.2 * apart < np.abs(half - each).mean() < 0.8 * apart for each in (first, second))


def test_a_folder_may_have_any_name(tmp_path):
    folder = shutil.copytree(StyleModel.load("refiner").folder, tmp_path / "a:b, c=é")
    assert find_style(str(folder)) == find_style(f"{folder}:oculus")


@pytest.mark.parametrize(
    ("style", "cause"),
    [
        ("seabad", "choose from .*seabed"),
        ("seabed,oculus", "one model"),
        ("seabed=-1", "NAME=0.7"),
        ("seabed=0", "above 0"),
        ("stylebank", "several styles"),
        ("no/such/folder", "no style model"),
    ],
)
def test_a_bad_style_is_named_and_the_old_one_stays(style, cause):
    stylist = Stylist("sea")
    with pytest.raises(SonarError, match=cause):
        stylist.switch(style)
    ping = tyre_ping().ping
    assert np.array_equal(stylist(ping).image, Stylist("sea")(ping).image)


def test_a_huge_ping_is_refused():
    with pytest.raises(SonarError, match="styles take up to"):
        Stylist()(PingBuilder()(np.zeros((4000, 3000), np.uint8)))


def test_the_ping_keeps_what_its_message_said():
    assert Stylist()(replace(tyre_ping().ping, axes="as given")).axes == "as given"


def test_styling_on_the_cpu_imports_no_torch():
    assert_imports_nothing_heavy(
        "import numpy; from sonar_synth_ros import sonar, style;"
        "style.Stylist(device='cpu')(sonar.PingBuilder()(numpy.ones((64, 64))))"
    )
