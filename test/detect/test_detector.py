import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from support import GEOMETRY, assert_imports_nothing_heavy, tyre_ping

from sonar_synth_ros.datasets.labelled import read_labelled
from sonar_synth_ros.detect import Detector, Model
from sonar_synth_ros.errors import SonarError
from sonar_synth_ros.evaluation.metrics import overlap
from sonar_synth_ros.evaluation.scoring import Outcome, class_scores
from sonar_synth_ros.settings.options import DetectOptions
from sonar_synth_ros.sim import SimConfig, Simulator
from sonar_synth_ros.sonar import Annotation, Canvas, Frame, Ping, PlainGeometry, draw_fan
from sonar_synth_ros.sonar.pictures import read_picture

TURNS = {
    "top": lambda x: x,
    "bottom": lambda x: x[::-1],
    "left": lambda x: x.T,
    "right": lambda x: x.T[:, ::-1],
}


def assert_finds_the_tyre(result, mask, bearing=20):
    [found] = result.detections
    assert found.label == "tyre"
    assert overlap(found.box, Annotation.from_mask("tyre", np.ascontiguousarray(mask))) > 0.7
    assert found.range_m == pytest.approx(4, abs=0.15)
    assert found.bearing_deg == pytest.approx(bearing, abs=1.5)
    assert result.mask.shape == mask.shape
    assert result.mask[mask].mean() > 3 * result.mask[~mask].mean()


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("near", TURNS)
def test_polar_results_are_in_the_pixels_that_came(near, mirror):
    frame = tyre_ping()
    mask = frame.annotations[0].full_mask(frame.ping.image.shape)
    result = Detector(near=near, mirror=mirror, **GEOMETRY)(TURNS[near](frame.ping.image))
    assert_finds_the_tyre(result, TURNS[near](mask), -20 if mirror else 20)


@pytest.mark.parametrize("turns", range(4))
def test_fan_results_are_in_the_pixels_that_came(turns):
    frame = tyre_ping()
    mask = frame.annotations[0].full_mask(frame.ping.image.shape) * np.uint8(255)
    image, mask = (
        np.rot90(draw_fan(each, frame.ping.geometry)[0], turns)
        for each in (np.maximum(frame.ping.image, 1), mask)
    )
    assert_finds_the_tyre(Detector(range_min=0.5, range_max=6.5)(image), mask > 127)


def test_without_geometry_boxes_come_and_no_position_is_invented(detector):
    [found] = detector(tyre_ping().ping.image).detections
    assert (found.label, found.range_m, found.bearing_deg) == ("tyre", None, None)


@pytest.mark.parametrize("layout", ["auto", "plain"])
@pytest.mark.parametrize("shape", [(8, 8), (2000, 48), (399, 513), (9, 4000)])
def test_blank_frames_and_noise_hold_nothing(shape, layout):
    detector = Detector(layout=layout)
    for image in (np.zeros(shape, np.uint8), np.full(shape, np.nan, np.float32)):
        result = detector(image)
        assert not result.detections
        assert not result.mask.any()
    assert not detector(np.random.default_rng(0).rayleigh(size=(500, 256))).detections


def test_detection_on_the_cpu_imports_no_torch():
    assert_imports_nothing_heavy(
        "import numpy; from sonar_synth_ros.detect import Detector;"
        "Detector(device='cpu')(numpy.ones((64, 64))).mask"
    )


def test_a_missing_damaged_or_newer_model_is_named(tmp_path):
    with pytest.raises(SonarError, match=r"no model 'fsat'.*fast"):
        Detector(model="fsat")
    folder = shutil.copytree(Model.load("fast").folder, tmp_path / "model")
    (folder / "network.onnx").write_text("cut")
    with pytest.raises(SonarError, match=r"network\.onnx cannot be loaded"):
        Detector(model=folder, device="cpu")
    for card, cause in (
        ("{", r"model\.json is not valid JSON"),
        ('{"format": 2}', r"model\.json is damaged: KeyError"),
        ('{"format": 99}', "has model format 99: upgrade the package"),
    ):
        (folder / "model.json").write_text(card)
        with pytest.raises(SonarError, match=cause):
            Model.load(folder)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"fov": 1.57}, "fov lies between 5 and 180"),
        ({"range_max": 9}, "give both range_min and range_max"),
        ({"range_min": 9, "range_max": 1}, "range_min 9.0 is not below range_max"),
        ({"min_score": "x"}, "min_score is a number"),
    ],
)
def test_bad_options_are_named(bad, cause):
    with pytest.raises(SonarError, match=cause):
        Detector(**bad)


def results_on(folder, **options):
    detector = Detector(**options)
    assert detector.model.recipe["labelled"] is None
    return [(detector(read_picture(f.path)), f.annotations) for f in read_labelled(folder)]


def test_the_shipped_model_on_real_tyres(data):
    results = results_on(data / "aris_tank/val")
    outcomes = [Outcome.by_class(*each, ("tyre", "person")) for each in results]
    tyre = class_scores(outcomes, "tyre", DetectOptions.min_score)
    assert tyre["ap25"] >= 0.95
    assert tyre["ap50"] >= 0.90
    assert tyre["recall"] >= 0.85
    people = sum(each.label == "person" for result, _ in results for each in result.detections)
    assert tyre["false_per_frame"] + people / len(results) <= 0.1


@pytest.mark.parametrize(
    ("folder", "options", "least"),
    [
        ("oculus_models/val", {}, 0.96),
        ("aris_tank/val", {}, 0.75),
        ("oculus_far", {}, 0.85),
        ("gemini/labelled", {"layout": "polar", "near": "bottom", "fov": 120}, 0.55),
    ],
)
def test_the_shipped_model_finds_real_objects_of_any_class(data, folder, options, least):
    outcomes = [Outcome.any_class(*each) for each in results_on(data / folder, **options)]
    assert class_scores(outcomes, "object", DetectOptions.min_score)["ap25"] >= least


def test_classes_are_picked_by_name():
    ping = tyre_ping().ping
    assert [each.label for each in Detector(classes="Tyre, box")(ping).detections] == ["tyre"]
    assert not Detector(classes="person")(ping).detections
    with pytest.raises(SonarError, match="no class whale: it has person, tyre"):
        Detector(classes="tyre,whale")


@pytest.mark.parametrize(("far", "found"), [(None, True), (6.5, True), (65, False), (0.7, False)])
def test_a_box_of_impossible_size_is_rejected_where_range_is_known(far, found):
    detector = Detector(fov=90, range_min=far and far / 13, range_max=far, classes="tyre")
    assert bool(detector(tyre_ping().ping.image).detections) == found


def test_a_contact_of_impossible_size_loses_its_name_and_nothing_else():
    [found] = Detector(fov=90, range_min=5, range_max=65)(tyre_ping().ping.image).detections
    assert found.label == "object"


@pytest.mark.parametrize("width", [256, 600, 5000])
@pytest.mark.parametrize("near", ["top", "left"])
def test_sizes_are_measured_rightly_on_a_tile_of_any_width(width, near):
    geometry = PlainGeometry((200, width) if near == "top" else (width, 200), near, (2, 12))
    canvas = Canvas(geometry, (320, 576))
    assert canvas.metres_per_pixel == pytest.approx(10 / 200 * max(200 / 320, width / 576))


@pytest.mark.parametrize(("fov", "near"), [(30, 2.0), (30, 0.7), (70, 0.5), (130, 0.75)])
def test_a_tyre_is_named_though_the_near_range_is_unknown(fov, near):
    settings = {"targets_per_scene": (1, 1), "clutter_per_scene": (0, 0), "open_water_share": 0}
    config = SimConfig(targets=("tyre",), fov=fov, beams=256, range=(near, 5), **settings)
    frames = [Simulator(config).ping(seed) for seed in range(40)]

    def recall(**window):
        detector = Detector(layout="polar", fov=fov, classes="tyre", **window)
        outcomes = [Outcome(detector(f.ping.image).detections, f.annotations) for f in frames]
        return class_scores(outcomes, "tyre", 0.5)["recall"]

    assert recall() >= recall(range_min=near, range_max=5) - 0.1 > 0.6


def test_each_classes_threshold_is_reported_as_a_half_and_order_is_kept():
    model = replace(Model.load("fast"), classes=("a", "b"), thresholds={"a": 0.8})
    scores = np.array([0, 0.4, 0.8, 0.9, 1])
    first, second = model.calibrated(np.c_[scores, scores]).T
    assert (first, second) == (pytest.approx([0, 0.25, 0.5, 0.75, 1]), pytest.approx(scores))


@pytest.mark.parametrize(
    ("text", "cause"),
    [("tyre", "CLASS=SCORE"), ("tyre=2", "from 0 to 1"), ("whale=0.2", "no class")],
)
def test_bad_scores_by_class_are_named(text, cause):
    with pytest.raises(SonarError, match=cause):
        Detector(min_scores=text)


def test_a_colour_picture_gives_what_its_grey_does(detector):
    grey = tyre_ping().ping.image
    [found] = detector(grey).detections
    assert detector(cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)).detections == [found]


def test_pings_served_side_by_side_keep_their_order_and_results(detector):
    ping = tyre_ping().ping
    pings = [
        Ping(np.roll(ping.image, 9 * n, 1), ping.geometry) if n % 5 else None for n in range(16)
    ]
    results = list(detector.map(Frame(each, name=n) for n, each in enumerate(pings)))
    assert [result.frame.name for result in results] == list(range(16))
    assert len({each.box for result in results for each in result.detections}) > 8
    assert [list(result.detections) for result in results] == [
        detector(each).detections if each else [] for each in pings
    ]
