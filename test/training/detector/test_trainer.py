import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file
from support import ROOT

from sonar_synth_ros.detect import Detector, Model
from sonar_synth_ros.sonar import Annotation, Canvas, Ping, PlainGeometry
from sonar_synth_ros.sonar.pictures import write_png
from sonar_synth_ros.training.detector.augment import LabelledCanvas
from sonar_synth_ros.training.detector.recipe import Augmentation, DetectorRecipe

SMALL = """
canvas: [96, 96]
crop: [96, 96]
batch: 4
test_scenes: 2
finishing_batch: 2
simulation: {bins: 64, beams: 64}
"""


@pytest.fixture
def recipe(tmp_path):
    (tmp_path / "small.yaml").write_text(SMALL)
    return tmp_path / "small.yaml"


@given(st.integers(0, 10_000))
def test_an_outline_follows_its_object_through_augmentation(seed):
    image = np.zeros((200, 300), np.uint8)
    image[60:90, 180:230] = 255
    ping = Ping(image, PlainGeometry(image.shape, "top"))
    truth = Annotation.from_mask("a", image > 0)
    cropper = LabelledCanvas.of(Canvas(ping.geometry, (320, 512)), ping, [truth], ["a"])
    sample = cropper.crop(np.random.default_rng(seed), (192, 160), Augmentation())
    rows, columns = np.nonzero(sample.image > 127)
    if sample.labels == [1]:
        shown = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
        assert sample.outlines[0][:4] == pytest.approx(shown, abs=3.5)
    else:
        assert len(rows) < 0.9 * 30 * 50 * 2.56 * 1.3**2
        # An object loses its label only when the crop's edge cuts it or leaves it out.
        assert not len(rows) or (sample.image > 127)[1:-1, 1:-1].sum() < len(rows)


def test_a_killed_run_resumes_to_the_same_weights(tmp_path, recipe):
    def command(name):
        flags = ["--recipe", recipe, "--steps", "48", "--save-seconds", "0", "--workers", "0"]
        program = Path(sys.executable).with_name("sonar-synth")
        return [program, "train", "detector", "--out", tmp_path / name, "--device", "cpu", *flags]

    subprocess.run([*command("whole"), "--save-seconds", "60"], check=True)
    with subprocess.Popen(command("killed")) as process:
        while not (tmp_path / "killed/curves.png").exists():
            assert process.poll() is None
            time.sleep(0.05)
        time.sleep(1)
        process.kill()
    assert not (tmp_path / "killed/model.json").exists()
    other = subprocess.run([*command("killed"), "--seed", "1"], capture_output=True, text=True)
    assert "another recipe" in other.stderr
    resumed = subprocess.run([*command("killed"), "--save-seconds", "60"], capture_output=True)
    assert b"resuming at step" in resumed.stdout
    whole, killed = (load_file(tmp_path / n / "weights.safetensors") for n in ("whole", "killed"))
    assert all(torch.equal(whole[name], killed[name]) for name in whole)


def test_it_learns_from_a_folder_with_empty_frames_and_bad_boxes(tmp_path, recipe, cli, caplog):
    rng, folder = np.random.default_rng(0), tmp_path / "set"
    folder.mkdir()

    def square_at(x, y):
        image = rng.integers(30, 90, (96, 96), np.uint8)
        image[y : y + 24, x : x + 24] += 150
        return image

    for index in range(20):
        x, y = rng.integers(8, 64, 2)
        width = {7: 0, 8: -24}.get(index, 24)
        write_png(folder / f"{index}.png", square_at(x if index >= 6 else 96, y))
        line = f"0 {(x + 12) / 96} {(y + 12) / 96} {width / 96} 0.25"
        (folder / f"{index}.txt").write_text(line if index >= 6 else "")
    flags = ("--data", folder, "--map", "0=square", "--layout", "plain", "--steps", 250)
    out = tmp_path / "model"
    assert cli("train", "detector", "--recipe", recipe, "--out", out, *flags)[0] == 0
    assert "7.png: a box with no area" in caplog.text
    assert "8.png: swapped corners" in caplog.text
    best = Detector(model=out, layout="plain", min_score=0.3)(square_at(40, 20)).detections[0]
    assert (best.label, best.box) == ("square", pytest.approx((40, 20, 64, 44), abs=5))
    status, _, errors = cli("train", "detector", "--recipe", recipe, "--out", out, *flags)
    assert (status, "already exists" in errors) == (1, True)


def test_fine_tuning_takes_new_classes(tmp_path, recipe, cli):
    flags = ("--start-from", "fast", "--target", "tyre", "--target", "drum=can", "--target", "box")
    assert (
        cli("train", "detector", "--recipe", recipe, "--steps", 1, "--out", tmp_path / "m", *flags)[
            0
        ]
        == 0
    )
    model = Model.load(tmp_path / "m")
    assert model.classes == ("tyre", "drum", "box", "object")
    ours, theirs = (
        load_file(m.folder / "weights.safetensors") for m in (model, Model.load("fast"))
    )
    assert torch.allclose(
        ours["head.layers.fc6.weight"], theirs["head.layers.fc6.weight"].float(), atol=0.02
    )


def test_the_shipped_recipe_is_the_one_that_made_the_shipped_model():
    recipes = {
        path.stem: DetectorRecipe.read(path)
        for path in (ROOT / "config/recipes/detector").iterdir()
    }
    for name in ("fast", "accurate"):
        assert recipes[name] == DetectorRecipe.checked(Model.load(name).recipe)
