import itertools

import numpy as np
import pytest
import torch

from sonar_synth_ros.detect.rcnn.losses import PADDING
from sonar_synth_ros.errors import SonarError
from sonar_synth_ros.training.detector import batches, replay_buffer
from sonar_synth_ros.training.detector.recipe import DetectorRecipe
from sonar_synth_ros.training.detector.replay_buffer import ReplayBuffer
from sonar_synth_ros.training.detector.sources import (
    SimulatedScenes,
    model_classes,
    training_simulator,
)
from sonar_synth_ros.training.loop import Machine

SMALL = {
    "canvas": (96, 128),
    "crop": (96, 96),
    "steps": 12,
    "finishing_share": 0.5,
    "close_ups": 2,
    "simulation": {"bins": 64, "beams": 64},
}


@pytest.fixture(autouse=True)
def short_memory(monkeypatch):
    for module in (batches, replay_buffer):
        monkeypatch.setattr(module, "STEPS_KEPT", 4)


def all_batches(first=0, **settings):
    recipe = DetectorRecipe(**SMALL, **settings)
    simulator = training_simulator(recipe)
    classes = model_classes(simulator.classes)
    scenes = SimulatedScenes(recipe, Machine("cpu", 0, 60), simulator, classes)
    return list(batches.DetectorBatches(recipe, [(scenes, 1)]).from_step(first, 0))


def crops_of(batch):
    """Each crop with all its labels, as bytes and without padding."""
    for image, outlines, labels, salience, *close_ups in zip(*batch, strict=True):
        used = labels != PADDING
        parts = image, outlines[used], labels[used], salience[used], *close_ups
        yield b"".join(each.numpy().tobytes() for each in parts)


def test_the_buffer_pads_short_rows_and_forgets_old_ones():
    buffer = ReplayBuffer([-1], "cpu")
    for step, length in enumerate([1, 3, 2, 1, 1, 1]):
        buffer.add(step, [torch.full((2, length), step)])
    (rows,) = buffer.sample(np.random.default_rng(0), 100)
    assert set(map(tuple, rows.tolist())) == {(2, 2, -1), (3, -1, -1), (4, -1, -1), (5, -1, -1)}


def test_reused_crops_are_recent_ones_with_their_own_labels():
    fresh = all_batches(batch=2, finishing_batch=1)
    reused = all_batches(batch=6, finishing_batch=3, reuse=3)
    assert [len(batch[0]) for batch in reused] == [6] * 12 + [3] * 6
    for step, batch in enumerate(reused):
        recent = fresh[max(step - 3, 0 if step < 12 else 12) : step + 1]
        assert set(crops_of(batch)) <= set(itertools.chain(*map(crops_of, recent)))
    assert not set(crops_of(reused[11])) <= set(crops_of(fresh[11]))


@pytest.mark.parametrize("first", [2, 9, 12, 17])
def test_a_resumed_run_reuses_the_same_crops(first):
    settings = {"batch": 4, "finishing_batch": 2, "reuse": 2}
    whole, resumed = all_batches(**settings)[first:], all_batches(first, **settings)
    assert [list(crops_of(each)) for each in resumed] == [list(crops_of(each)) for each in whole]


def test_a_batch_must_be_a_multiple_of_reuse():
    with pytest.raises(SonarError, match="multiples of reuse"):
        DetectorRecipe(batch=10, reuse=4)
