import math

import numpy as np
import pytest
from producers import BEARING, EVEN, RANGE, RANGES, brightest, grid, spot
from support import ROOT

from sonar_synth_ros.errors import SonarError
from sonar_synth_ros.messages.decode.holoocean import ScenarioSonar
from sonar_synth_ros.settings.options import DetectorNodeOptions, GeometryOptions, StyleNodeOptions


@pytest.mark.parametrize("path", sorted(ROOT.glob("config/presets/*.yaml")), ids=lambda p: p.stem)
@pytest.mark.parametrize("kind", [DetectorNodeOptions, StyleNodeOptions])
def test_a_preset_by_name_or_by_file(path, kind):
    named, filed, plain = (
        vars(kind(sonar=each)) | {"sonar": 0} for each in (path.stem, path, None)
    )
    assert named == filed != plain


def test_what_is_given_wins_over_the_preset():
    options = GeometryOptions(sonar="Stonefish", near="left")
    assert (options.layout, options.near) == ("polar", "left")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("fow: 3", "no option 'fow'"),
        ("fov: wide", "fov is a number"),
        ("[", "YAML"),
        ("a", "not a preset"),
    ],
)
def test_a_bad_preset_names_its_fault(text, cause, tmp_path):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(SonarError, match=cause):
        GeometryOptions(sonar=tmp_path / "a.yaml")


def agent(name):
    settings = {"Azimuth": 90, "RangeMin": 0.5, "RangeMax": 6.5}
    sonar = {"sensor_type": "ImagingSonar", "Hz": 5, "configuration": settings}
    return {"agent_name": name, "sensors": [{"sensor_type": "DVLSensor"}, sonar]}


def test_a_holoocean_scenario_of_two_agents():
    scenario = {"agents": [agent("auv0"), agent("auv1")]}
    with pytest.raises(SonarError, match="auv0/ImagingSonar, auv1/ImagingSonar"):
        ScenarioSonar.find(scenario, None, mirror=False)
    sonar = ScenarioSonar.find(scenario, "auv1/ImagingSonar", mirror=False)
    image = grid(spot(), RANGES, -EVEN, np.float32, 1)
    assert sonar.ping({"auv0": {"ImagingSonar": image}, "auv1": {}, "t": 1}) is None
    ping = sonar.ping({"auv0": {}, "auv1": {"ImagingSonar": image}})
    assert brightest(ping) == pytest.approx((RANGE, BEARING), abs=0.006)
    assert sonar.aperture == math.radians(20)
