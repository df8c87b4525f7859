import json
import subprocess
import sys
import time
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
import trimesh
from safetensors.torch import load_file
from support import GEOMETRY, tyre_ping

from sonar_synth_ros.detect import Detector, Model
from sonar_synth_ros.detect.rcnn.losses import ANY_CLASS
from sonar_synth_ros.detect.weights import load_network
from sonar_synth_ros.sim import SimConfig, Simulator
from sonar_synth_ros.sonar import Canvas, PingBuilder, draw_fan
from sonar_synth_ros.sonar.pictures import write_png
from sonar_synth_ros.training.adapt.pseudo_labels import (
    _is_near_field_artefact,
    _objects,
    with_pseudo_labels,
)
from sonar_synth_ros.training.adapt.recipe import AdaptRecipe
from sonar_synth_ros.training.adapt.recorded import RealFrame
from sonar_synth_ros.training.adapt.sources import MatchedScenes
from sonar_synth_ros.training.detector.augment import LabelledCanvas
from sonar_synth_ros.training.real_pings import sample_pings

SMALL = {
    "steps": 8,
    "rounds": 2,
    "batch": 2,
    "learning_rate": 1e-4,
    "finishing_share": 0,
    "test_scenes": 2,
}
SONAR = "--fov", 90, "--range", 0.5, 6.5


@pytest.fixture
def inputs(tmp_path):
    """Frames that hold an unlabelled tyre, and a crate's mesh in millimetres."""
    (tmp_path / "dive").mkdir()
    for index in range(2):
        write_png(tmp_path / f"dive/{index}.png", tyre_ping().ping.image[:, :: 1 - 2 * index])
    trimesh.creation.box((800, 500, 300)).export(tmp_path / "crate.stl")
    (tmp_path / "small.yaml").write_text(json.dumps(SMALL))
    return "adapt", "--recipe", tmp_path / "small.yaml", "--recording", tmp_path / "dive"


def real_frame(ping):
    canvas = Canvas(ping.geometry, (320, 512))
    return RealFrame.of(canvas, LabelledCanvas.of(canvas, ping, [], []))


def test_a_killed_run_resumes_to_the_same_model(tmp_path, inputs):
    def command(name):
        targets = "--target", "tyre", "--target", f"Crate={tmp_path}/crate.stl:mm"
        flags = *inputs, *SONAR, *targets, "--device", "cpu", "--out", tmp_path / name
        return [Path(sys.executable).with_name("sonar-synth"), *map(str, flags)]

    subprocess.run(command("whole"), check=True)
    with subprocess.Popen(command("killed")) as process:
        while not (tmp_path / "killed/guesses.png").exists():
            assert process.poll() is None
            time.sleep(0.05)
        process.kill()
    assert not (tmp_path / "killed/model.json").exists()
    assert b"resuming at step" in subprocess.run(command("killed"), capture_output=True).stdout
    whole, killed = (load_file(tmp_path / n / "weights.safetensors") for n in ("whole", "killed"))
    assert all(torch.equal(whole[name], killed[name]) for name in whole)

    model = Model.load(tmp_path / "killed")
    assert model.classes == ("tyre", "Crate", "object")
    assert model.sizes["Crate"] == pytest.approx((0.16, 2))
    assert model.scores["real frames learnt from"]["model-labelled objects"]["tyre"] >= 2
    found = Detector(model=model.folder, **GEOMETRY)(tyre_ping().ping.image).detections[0]
    assert (found.label, found.range_m) == ("tyre", pytest.approx(4, abs=0.2))


def test_labels_add_their_classes(tmp_path, inputs, cli):
    (tmp_path / "labels").mkdir()
    write_png(tmp_path / "labels/a.png", tyre_ping().ping.image)
    (tmp_path / "labels/a.txt").write_text("0 0.2 0.3 0.1 0.1")
    flags = "--labels", tmp_path / "labels", "--map", "0=ring", "--target", "box", "--workers", 0
    assert cli(*inputs, *flags, "--out", tmp_path / "m")[0] == 0
    model = Model.load(tmp_path / "m")
    real = model.scores["real frames learnt from"]
    # The frame that has labels gets no pseudo-labels.
    assert (model.classes, real["labelled"], real["unlabelled"]) == (
        ("box", "ring", "object"),
        1,
        1,
    )
    # The tyre is neither a target nor labelled, and is still a contact.
    [found] = Detector(model=model.folder, **GEOMETRY)(tyre_ping().ping.image).detections
    assert found.range_m == pytest.approx(4, abs=0.2)


@pytest.mark.parametrize(
    ("target", "far", "cause"),
    [
        ("crate.stl", 6.5, "would be 800 m long"),
        ("crate.stl:cm", 6.5, "is 8 m long, and the recording's range spans 6 m"),
        ("crate.stl:mm", 100, "record at a range under 40 m"),
        ("none.stl", 6.5, "no mesh file"),
    ],
)
def test_a_mesh_of_the_wrong_size_is_caught_first(tmp_path, inputs, cli, target, far, cause):
    flags = "--range", 0.5, far, "--target", f"crate={tmp_path / target}", "--out", tmp_path / "m"
    status, _, errors = cli(*inputs, *flags)
    assert (status, errors.count("\n"), cause in errors) == (1, 1, True)
    assert not (tmp_path / "m").exists()


def test_the_preview_can_be_all_that_is_made(tmp_path, inputs, cli):
    assert cli(*inputs, "--target", "boat", "--preview", "--out", tmp_path / "m")[0] == 0
    assert {path.name for path in (tmp_path / "m").iterdir()} == {"preview.png", "recipe.yaml"}
    assert cv2.imread(str(tmp_path / "m/preview.png")).std() > 10


@pytest.mark.parametrize("as_fan", [False, True])
def test_objects_are_laid_into_a_frame_where_their_labels_say(as_fan):
    ping = tyre_ping().ping
    frame = real_frame(PingBuilder()(draw_fan(ping.image, ping.geometry)[0]) if as_fan else ping)
    assert frame.sonar["fov"] == pytest.approx(90, abs=1.5)
    assert frame.length == (None if as_fan else pytest.approx(6))
    simulator = Simulator(SimConfig(targets=("box",), empty_share=0))
    made, leads = MatchedScenes(AdaptRecipe(), simulator, ["box"], [frame]), []
    for seed in range(12):
        mixed = next(made.laid_in(np.random.default_rng(seed), True))
        assert not mixed.image[~frame.cropper.valid].any()
        gain = mixed.image.astype(float) - frame.cropper.image
        for points, label, _ in mixed.objects:
            if label == 1:
                inside = cv2.fillConvexPoly(gain * 0, cv2.convexHull(points.astype(np.int32)), 1)
                leads.append(gain[inside > 0].mean() - np.median(gain[mixed.valid]))
    assert len(leads) > 8
    assert np.quantile(leads, 0.2) > 10


def test_a_frames_best_object_is_not_taught_as_unnamed_at_first():
    model, frames = Model.load("fast"), [real_frame(tyre_ping().ping)]
    labels = (
        [
            n
            for _, n, _ in with_pseudo_labels(load_network(model), frames, recipe, 1)[
                0
            ].cropper.objects
        ]
        for recipe in (AdaptRecipe(), AdaptRecipe(sure=1))
    )
    assert [each[0] for each in labels] == [model.classes.index("tyre") + 1, ANY_CLASS]


def test_what_spans_the_beams_at_the_head_is_told_from_an_object():
    valid = real_frame(tyre_ping().ping).cropper.valid
    boxes = np.array([(216, 280, 296, 320), (246, 280, 266, 300), (60, 20, 450, 120)], float)
    assert _is_near_field_artefact(boxes, valid).tolist() == [True, False, False]


def test_a_doubtful_name_is_taught_as_object_more_often_the_less_it_scores():
    valid, rng = np.ones((64, 64), bool), np.random.default_rng(0)
    rows = [np.r_[9, 9, 30, 30, np.zeros(4), score, 0.95] for score in (0.1, 0.4, 0.7, 0.9)]
    kept = [_objects(np.tile(row, (200, 1)), valid, np.array([0.8]), rng, False) for row in rows]
    labels = [[each.label for each in objects] for objects in kept]
    assert 200 > labels[0].count(2) > labels[1].count(2) > 0
    assert labels[2:] == [[ANY_CLASS] * 200, [1] * 200]
    assert {each.salience for each in kept[0]} == {0.95}


@pytest.mark.parametrize("count", [3, 8, 9, 17, 100])
def test_as_many_frames_are_kept_as_were_asked_for(tmp_path, count):
    np.save(tmp_path / "a.npy", np.arange(count, dtype=np.uint8).repeat(64).reshape(-1, 8, 8))
    kept = sample_pings([tmp_path / "a.npy"], None, None, 8, lambda ping: int(ping.image[0, 0]))
    assert len(set(kept)) == min(count, 8)
    assert np.diff([*kept, count]).max() <= 2 * np.ceil(count / 8)
