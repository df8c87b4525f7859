import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from support import tyre_ping

from sonar_synth_ros.networks.weights import save_weights
from sonar_synth_ros.sonar.pictures import write_png
from sonar_synth_ros.training import distributed
from sonar_synth_ros.training.detector.batches import DetectorBatches
from sonar_synth_ros.training.detector.recipe import DetectorRecipe
from sonar_synth_ros.training.detector.sources import (
    SimulatedScenes,
    model_classes,
    training_simulator,
)
from sonar_synth_ros.training.detector.trainer import DetectorTask, initial_network
from sonar_synth_ros.training.loop import Machine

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


def train_words(tmp_path, kind):
    (tmp_path / "recipe.yaml").write_text(json.dumps(SMALL | RECIPES[kind]))
    write_png(tmp_path / "real.png", tyre_ping().ping.image, overwrite=True)
    words = ["train", kind, "--recipe", tmp_path / "recipe.yaml", "--device", "cpu", "--workers", 0]
    return words + ([] if kind == "detector" else ["--frames", tmp_path / "real.png"])


def trained_by_two(tmp_path, kind):
    pair = torchrun(*train_words(tmp_path, kind), "--out", tmp_path / "two")
    assert (pair.returncode, pair.stdout.count("wrote")) == (0, 1), pair.stderr
    return flat(tmp_path / "two")


@pytest.mark.parametrize("kind", ["stylebank", "refiner"])
def test_two_processes_learn_the_style_that_one_does(tmp_path, cli, kind):
    two = trained_by_two(tmp_path, kind)
    assert cli(*train_words(tmp_path, kind), "--out", tmp_path / "one")[0] == 0
    # Three steps of Adam move most weights by about 0.001.
    assert (flat(tmp_path / "one") - two).abs().mean() < 2e-5


def test_two_processes_learn_the_detector_that_one_does_from_the_same_halves(tmp_path, monkeypatch):
    """Batch normalisation and the losses' means are taken over each process's half of a batch."""
    two = trained_by_two(tmp_path, "detector")
    recipe, machine = DetectorRecipe.read(tmp_path / "recipe.yaml"), Machine("cpu", 0, 60)
    simulator = training_simulator(recipe)
    classes = model_classes(simulator.classes)
    data = DetectorBatches(recipe, [(SimulatedScenes(recipe, machine, simulator, classes), 1)])
    task = DetectorTask(recipe, machine, initial_network(recipe, classes), data)
    save_weights(task.network, tmp_path)
    start, (optimiser,), losses = flat(tmp_path), task.optimisers, []
    minimise, threads = optimiser.minimise, torch.get_num_threads()
    monkeypatch.setattr(optimiser, "minimise", lambda loss, clip: losses.append((loss, clip)))
    torch.set_num_threads(1)
    for step, (*batch, finishing) in enumerate(task.batches(0)):
        for rank in (0, 1):
            torch.manual_seed(step)
            task.train_step(*(each[rank::2] for each in batch), finishing)
        (first, clip), (second, _) = losses[-2:]
        optimiser.scale_rate(recipe.rate_factor(step))
        minimise((first + second) / 2, clip)
    torch.set_num_threads(threads)
    save_weights(task.network, tmp_path)
    one = flat(tmp_path)
    assert (one - two).norm() < 0.001 * (one - start).norm()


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
