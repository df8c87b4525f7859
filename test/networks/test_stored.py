"""Folders that earlier releases wrote with their own code, by scripts/store_release_samples.py."""

import tarfile
from pathlib import Path

import numpy as np
import pytest
import torch
from support import ROOT

from sonar_synth_ros import Stylist
from sonar_synth_ros.detect import Detector, Model
from sonar_synth_ros.detect.weights import load_network
from sonar_synth_ros.sonar import PingBuilder


@pytest.fixture(params=["0.1.0", "0.2.0"])
def expected(request, tmp_path, monkeypatch):
    """Unpacks one release's folders into the working directory."""
    with tarfile.open(ROOT / f"test/stored/{request.param}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return dict(np.load("expected.npz"))


def test_a_detector_runs_with_its_own_classes(expected):
    detector = Detector(model="detector", layout="plain", min_score=1e-4, device="cpu")
    found = detector(expected["image"]).detections
    assert detector.classes == ("person", "tyre")
    assert [*found[0].box, found[0].score] == pytest.approx(expected["best"], rel=1e-3)
    assert all(each.label in detector.classes and each.objectness >= each.score for each in found)


def test_a_detectors_weights_give_the_logits_that_they_gave(expected):
    network = load_network(Model.load("detector")).requires_grad_(False)
    regions = network.regions(torch.tensor(expected["image"][None, None]).float())
    predicted = network.predict(regions, torch.tensor(expected["boxes"]))
    logits = torch.cat([predicted.objectness[..., None], predicted.class_logits], -1)
    assert logits.numpy() == pytest.approx(expected["logits"], rel=1e-3, abs=1e-5)
    assert predicted.offsets.numpy() == pytest.approx(expected["offsets"], rel=1e-3, abs=1e-5)


@pytest.mark.parametrize("kind", ["stylebank", "refiner"])
def test_a_style_gives_the_picture_that_it_gave(expected, kind):
    styled = Stylist(f"./{kind}", "cpu")(PingBuilder()(expected["image"])).image
    assert np.abs(styled.astype(int) - expected[kind]).max() <= 1


@pytest.mark.parametrize("kind", ["detector", "refiner", "stylebank"])
def test_a_stopped_run_resumes_by_the_command_that_made_it(expected, cli, kind):
    words = "train", kind, "--recipe", f"{kind}.yaml", "--steps", 3, "--batch", 2, "--workers", 0
    words += "--out", f"{kind}-stopped", *(() if kind == "detector" else ("--frames", "frames.npy"))
    stored = (recipe := Path(f"{kind}-stopped/recipe.yaml")).read_text()
    assert "another recipe" in cli(*words, "--seed", 5)[2]
    status, output, errors = cli(*words)
    assert (status, "resuming at step 1" in output) == (0, True), errors
    assert recipe.read_text() == stored
    if kind == "detector":
        assert Model.load("detector-stopped").classes == ("person", "tyre", "object")
