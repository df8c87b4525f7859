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
from sonar_synth_ros.io.pictures import write_png
from sonar_synth_ros.training import team
from sonar_synth_ros.training.batches import DetectorBatches
from sonar_synth_ros.training.loop import Machine
from sonar_synth_ros.training.recipe import DetectorRecipe
from sonar_synth_ros.training.sources import SimulatedScenes, model_classes, training_simulator

BIN = Path(sys.executable).parent
SMALL = {"crop": [96, 96], "batch": 4, "steps": 3, "simulation": {"bins": 128, "beams": 128}}
RECIPES = {
    "detector": {"start_from": "fast", "close_ups": 4, "finishing_share": 0, "test_scenes": 0},
    "stylebank": {"pings": 4, "centred_crops": 8},
    "refiner": {"pings": 4},
}


def torchrun(*words):
    launcher = [BIN / "torchrun", "--nproc-per-node=2", "--no-python", "--rdzv-backend=c10d"]
    command = [*launcher, "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    return subprocess.run(
        [*command, BIN / "sonar-synth", *map(str, words)],
        capture_output=True,
        text=True,
        env=environment,
    )


def flat(folder):
    weights = load_file(folder / "weights.safetensors")
    return torch.cat([each.flatten().float() for each in weights.values() if each.ndim > 1])


@pytest.mark.parametrize("kind", RECIPES)
def test_two_processes_learn_what_one_does(tmp_path, cli, kind):
    (tmp_path / "recipe.yaml").write_text(json.dumps(SMALL | RECIPES[kind]))
    write_png(tmp_path / "real.png", tyre_ping().ping.image)
    words = ["train", kind, "--recipe", tmp_path / "recipe.yaml", "--device", "cpu", "--workers", 0]
    words += [] if kind == "detector" else ["--frames", tmp_path / "real.png"]
    pair = torchrun(*words, "--out", tmp_path / "two")
    assert (pair.returncode, pair.stdout.count("wrote")) == (0, 1), pair.stderr
    assert cli(*words, "--out", tmp_path / "one")[0] == 0
    one, two = flat(tmp_path / "one"), flat(tmp_path / "two")
    if kind == "detector":
        # Each process normalises by its own half of the batch, so the steps only point alike.
        # Unrelated ones would have a cosine within 0.01 of nothing.
        layer = "head.naming.join.0.weight"
        start = load_file(Model.load("fast").folder / "weights.safetensors")[layer]
        ends = (load_file(tmp_path / name / "weights.safetensors") for name in ("one", "two"))
        moves = [(end[layer] - start).flatten() for end in ends]
        assert torch.cosine_similarity(*moves, dim=0) > 0.15
    else:
        # Three steps of Adam move most weights by about 0.001.
        assert (one - two).abs().mean() < 2e-5


def test_the_processes_share_out_the_pictures_that_one_would_make(monkeypatch):
    recipe = DetectorRecipe(**SMALL, close_ups=2)
    simulator = training_simulator(recipe)
    classes = model_classes(simulator.classes)
    scenes = SimulatedScenes(recipe, Machine("cpu", 0, 60), simulator, classes)

    def first_batch(rank, size):
        monkeypatch.setattr(team, "rank", lambda: rank)
        monkeypatch.setattr(team, "size", lambda: size)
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
