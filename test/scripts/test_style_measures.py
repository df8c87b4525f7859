import itertools

import cv2
import numpy as np
import pytest
import torch
from distance import kernel_distance
from fidelity import Fidelity
from segmentation import pixel_counts, pooled_iou

from sonar_synth_ros.evaluation.metrics import bootstrap_counts
from sonar_synth_ros.sonar import Annotation, Ping, PlainGeometry


def test_kid_is_the_unbiased_cubic_mmd():
    ours, real = np.random.default_rng(0).normal(size=(2, 12, 1, 5))

    def mean(pairs):
        return np.mean([(a[0] @ b[0] / 5 + 1) ** 3 for a, b in pairs])

    within = mean(itertools.permutations(ours + 1, 2)) + mean(itertools.permutations(real, 2))
    wanted = within - 2 * mean(itertools.product(ours + 1, real))
    value, (low, high) = kernel_distance(ours + 1, real, [*"aabbccddeeff"])
    assert low < value == pytest.approx(wanted)
    assert value < high


def test_scenes_are_resampled_whole():
    counts = bootstrap_counts(["b", "a", "b", "c"])
    assert np.array_equal(counts[:, 0], counts[:, 2])
    assert (counts[:, 1:].sum(axis=1) == 3).all()


def test_fidelity_sees_a_moved_an_erased_and_an_invented_spot():
    def spots(*centres):
        image = np.random.default_rng(len(centres)).integers(50, 90, (200, 200), np.uint8)
        for centre in centres:
            cv2.circle(image, centre, 6, 230, cv2.FILLED)
        return image

    targets = [Annotation("a", (x - 6, 44, x + 7, 57)) for x in (40, 100, 160)]
    kept = Fidelity()
    kept.add(spots((40, 50), (100, 50), (160, 50)), spots((40, 50), (103, 54), (90, 150)), targets)
    assert (kept.shifts[:2], kept.erased, kept.invented) == ([0, 5], 1, 1)


def test_iou_is_pooled_over_pixels_in_the_frames_own_layout():
    threshold = torch.nn.Conv2d(1, 1, 1)
    threshold.load_state_dict({"weight": torch.ones(1, 1, 1, 1), "bias": torch.tensor([-0.5])})
    image, truth = np.zeros((2, 20, 30), np.uint8)
    image[:10, :10], truth[:10, 5:15] = 255, 1
    ping = Ping(image, PlainGeometry(image.shape, "right"))
    counts = pixel_counts(threshold, [(ping, truth > 0), (ping, image > 0)])
    assert pooled_iou(counts) == (50 + 100) / (150 + 100)
