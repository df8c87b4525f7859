import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from support import tyre_ping

from sonar_synth_ros.detect import Model
from sonar_synth_ros.sonar.pictures import write_png
from sonar_synth_ros.training import distributed
from sonar_synth_ros.training.detector.batches import DetectorBatches
from sonar_synth_ros.training.detector.recipe import DetectorRecipe
from sonar_synth_ros.training.detector.sources import (
    SimulatedScenes,
    model_classes,
    training_simulator,
)
from sonar_synth_ros.training.loop import Machine

BIN = Path(sys.executable).parent
SMALL = {"crop": [96, 96], "batch": 4, "steps": 3, "simulation": {"bins": 128, "beams": 128}}
RECIPES = {
    "detector": {"start_from": "fast", "close_ups": 4, "finishing_share": 0, "test_scenes": 0},
    "stylebank": {"pings": 4, "centred_crops": 8},
    "refiner": {"pings": 4},
}


# The command in single precision, since the rounding of bfloat16 would hide a small fault.
EXACT = (
    sys.executable,
    "-c",
    "import sys, torch; torch.cpu._is_avx512_bf16_supported = lambda: False;"
    "from sonar_synth_ros.cli import main; sys.exit(main())",
)


def torchrun(*words, program=(BIN / "sonar-synth",)):
    launcher = [BIN / "torchrun", "--nproc-per-node=2", "--no-python", "--rdzv-backend=c10d"]
    command = [*launcher, "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    return subprocess.run(
        [*command, *program, *map(str, words)],
        capture_output=True,
        text=True,
        env=environment,
    )


def flat(folder):
    weights = load_file(folder / "weights.safetensors")
    return torch.cat([each.flatten().float() for each in weights.values() if each.ndim > 1])


def train_words(tmp_path, kind):
    (tmp_path / "recipe.yaml").write_text(json.dumps(SMALL | RECIPES[kind]))
    write_png(tmp_path / "real.png", tyre_ping().ping.image, overwrite=True)
    words = ["train", kind, "--recipe", tmp_path / "recipe.yaml", "--device", "cpu", "--workers", 0]
    return words + ([] if kind == "detector" else ["--frames", tmp_path / "real.png"])


def trained_by_two(tmp_path, kind, **settings):
    pair = torchrun(*train_words(tmp_path, kind), "--out", tmp_path / "two", **settings)
    assert (pair.returncode, pair.stdout.count("wrote")) == (0, 1), pair.stderr
    return flat(tmp_path / "two")


@pytest.mark.parametrize("kind", ["stylebank", "refiner"])
def test_two_processes_learn_the_style_that_one_does(tmp_path, cli, kind):
    two = trained_by_two(tmp_path, kind)
    assert cli(*train_words(tmp_path, kind), "--out", tmp_path / "one")[0] == 0
    # Three steps of Adam move most weights by about 0.001.
    assert (flat(tmp_path / "one") - two).abs().mean() < 2e-5


def test_two_processes_learn_the_detector_that_one_does(tmp_path, cli, monkeypatch):
    trained_by_two(tmp_path, "detector", program=EXACT)
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    assert cli(*train_words(tmp_path, "detector"), "--out", tmp_path / "one")[0] == 0
    folders = Model.load("fast").folder, tmp_path / "one", tmp_path / "two"
    start, one, two = (load_file(each / "weights.safetensors") for each in folders)
    layers = "backbone.fine.0.0.0.weight", "head.naming.join.0.weight", "rpn.cls_logits.weight"
    for name in (*layers, "backbone.blend.1.running_var", "backbone.blend.1.running_mean"):
        assert (one[name] - two[name]).norm() < 0.001 * (one[name] - start[name]).norm(), name


def test_the_processes_share_out_the_pictures_that_one_would_make(monkeypatch):
    recipe = DetectorRecipe(**SMALL, close_ups=2)
    simulator = training_simulator(recipe)
    classes = model_classes(simulator.classes)
    scenes = SimulatedScenes(recipe, Machine("cpu", 0, 60), simulator, classes)

    def first_batch(rank, size):
        monkeypatch.setattr(distributed, "rank", lambda: rank)
        monkeypatch.setattr(distributed, "world_size", lambda: size)
        return next(DetectorBatches(recipe, [(scenes, 1)]).from_step(0, 0))

    whole = first_batch(0, 1)
    for rank in (0, 1):
        share = first_batch(rank, 2)
        assert torch.equal(share[0], whole[0][rank::2])
        assert torch.equal(share[4], whole[4][rank::2])


def test_an_uneven_batch_is_named(tmp_path):
    pair = torchrun("train", "detector", "--batch", 3, "--out", tmp_path / "m", "--device", "cpu")
    assert "a batch of 3 cannot be shared evenly by 2 processes" in pair.stderr
    assert not (tmp_path / "m").exists()
