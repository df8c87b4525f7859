import json
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
import torch
import yaml
from safetensors.torch import load_file
from segmenter import SegmenterRecipe, train_segmenter
from support import ROOT, tyre_ping

from sonar_synth_ros.sonar.pictures import write_png
from sonar_synth_ros.style import StyleModel, Stylist
from sonar_synth_ros.training import loop
from sonar_synth_ros.training.style.pictures import centred_crops, with_cfar
from sonar_synth_ros.training.style.recipes import RefinerRecipe, StyleBankRecipe
from sonar_synth_ros.training.style.refiner import RefinerTask

SMALL = {"crop": [96, 96], "batch": 1, "pings": 4, "steps": 4}
CPU = loop.Machine("cpu", 0, 60)


@pytest.fixture
def frames(tmp_path):
    """Unlabelled, with a look of their own: smeared across beams."""
    (folder := tmp_path / "my sonar").mkdir()
    for index in range(3):
        write_png(folder / f"{index}.png", cv2.blur(tyre_ping().ping.image[index::3], (9, 1)))
    return folder


@pytest.fixture
def train(cli, tmp_path):
    def run(kind, name, *flags):
        (tmp_path / "small.yaml").write_text(json.dumps(SMALL))
        flags = ("--recipe", tmp_path / "small.yaml", "--workers", 0, "--device", "cpu", *flags)
        return cli("train", kind, "--out", tmp_path / name, *flags)

    return run


def test_crops_are_centred_on_cfar_hits():
    frame = tyre_ping()
    picture = with_cfar(frame.ping)
    picture[1] &= frame.annotations[0].full_mask(picture.shape[1:]) * np.uint8(255)
    crops = centred_crops([picture], 5, (96, 96), np.random.default_rng(0))
    assert [crop[1, 40:56, 40:56].any() for crop in crops] == [True] * 5


def test_a_stylebank_learns_two_styles_and_takes_a_third_without_changing_them(
    train, frames, tmp_path
):
    named = ("--frames", f"a={frames}", "--frames", f"b={frames}", "--sensor", "depth_camera")
    assert train("stylebank", "two", *named)[0] == 0
    assert all((tmp_path / "two" / name).exists() for name in ("samples.png", "curves.png"))
    status, printed, _ = train(
        "stylebank", "three", "--frames", frames, "--start-from", tmp_path / "two"
    )
    assert (status, "three:my_sonar" in printed) == (0, True)

    def styled(style):
        return Stylist(f"{tmp_path}/{style}", "cpu")(tyre_ping().ping).image

    assert all(np.array_equal(styled(f"two:{name}"), styled(f"three:{name}")) for name in "ab")
    assert not np.array_equal(styled("three:my_sonar"), styled("three:a"))
    status, _, errors = train(
        "stylebank", "x", "--frames", f"a={frames}", "--start-from", tmp_path / "two"
    )
    assert (status, "has a style a" in errors) == (1, True)


def test_a_refiner_styles_simulation_and_a_detectors_training(train, cli, frames, tmp_path):
    assert train("refiner", "look", "--frames", frames, "--content", frames)[0] == 0
    style = tmp_path / "look"
    assert StyleModel.load(style).styles == ("my_sonar",)
    assert cli("simulate", "--out", tmp_path / "set", "--count", 2, "--style", style)[0] == 0
    assert cv2.imread(str(tmp_path / "set/images/000001.png"), -1).shape == (133, 256)
    assert train("detector", "model", "--style", style)[0] == 0
    assert json.loads((tmp_path / "model/model.json").read_text())["recipe"]["style"] == str(style)


@pytest.mark.parametrize("method", ["masked", "simgan"])
def test_a_refiner_resumes_to_the_same_weights(frames, tmp_path, method):
    recipe = RefinerRecipe(**SMALL, method=method, styles={"a": [str(frames)]}, content=str(frames))

    class CutOff(RefinerTask):
        def batches(self, first_step):
            yield from (self._batch(step, 1) for step in range(2))
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        loop.train(CutOff(recipe, CPU), recipe, tmp_path / "cut", save_seconds=0)
    first = RefinerTask(recipe, CPU).network.state_dict()
    for name in ("cut", "whole"):
        loop.train(RefinerTask(recipe, CPU), recipe, tmp_path / name, 60)
    cut, whole = (load_file(tmp_path / name / loop.CHECKPOINT) for name in ("cut", "whole"))
    assert all(torch.equal(cut[name], whole[name]) for name in whole)
    assert not any(torch.equal(value, whole[f"network/{name}"]) for name, value in first.items())


def test_the_segmenter_trains_on_styled_pings(tmp_path):
    train_segmenter(SegmenterRecipe(**SMALL | {"batch": 2}, style="oculus"), tmp_path / "m", CPU)
    assert load_file(tmp_path / "m/weights.safetensors")["up.1.2.num_batches_tracked"] == 4


@pytest.mark.parametrize(
    ("flags", "cause"),
    [((), "--frames"), (("--frames", "nowhere"), "no file"), (("--method", "gan"), "simgan")],
)
def test_a_mistake_leaves_nothing(train, tmp_path, flags, cause):
    status, _, errors = train("refiner", "x", *flags)
    assert (status, cause in errors, (tmp_path / "x").exists()) == (1, True, False)


@pytest.mark.parametrize(
    ("name", "kind"), [("stylebank", StyleBankRecipe), ("refiner", RefinerRecipe)]
)
def test_the_shipped_recipes_made_the_shipped_styles_from_mit_sets(name, kind):
    recipes = {path.stem: kind.read(path) for path in (ROOT / "config/recipes" / name).iterdir()}
    assert [recipes[name]] == list(map(kind.checked, StyleModel.load(name).recipes))
    sources = {each.split("/")[0] for inputs in recipes[name].styles.values() for each in inputs}
    assert set() < sources <= {"oculus_seabed", "oculus_crops"}


def test_the_study_trains_and_scores_a_table(data, tmp_path):
    small = tmp_path / "aris_tank"
    for picture in sorted((data / "aris_tank/train/images").iterdir())[::130]:
        for kind, suffix in (("images", ".png"), ("masks", ".png"), ("boxes", ".xml")):
            (small / "train" / kind).mkdir(parents=True, exist_ok=True)
            shutil.copy(picture.parents[1] / kind / (picture.stem + suffix), small / "train" / kind)
    shutil.copy(data / "aris_tank/scenes.csv", small)
    study = yaml.safe_load((ROOT / "config/study/aris_tank.yaml").read_text())
    study |= {"refiner": SMALL, "segmenter": SMALL | {"batch": 2, "pings": 2}, "seeds": 1}
    (tmp_path / "study.yaml").write_text(json.dumps(study))
    flags = ["--data", tmp_path, "--config", tmp_path / "study.yaml", "--split", "train"]
    command = [sys.executable, ROOT / "scripts/style_study", "segmentation", *flags]
    rows = subprocess.check_output(command, cwd=tmp_path, text=True).strip().splitlines()
    assert [row.split("|")[1].strip() for row in rows[2:4]] == ["No refiner", "SimGAN"]
    assert all(0 <= float(row.split("|")[3]) < 1 for row in rows[2:])
