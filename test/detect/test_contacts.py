"""Suppression and naming, on candidates that the tests make up."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
import torchvision
from hypothesis import given
from hypothesis import strategies as st

from sonar_synth_ros.detect import Model
from sonar_synth_ros.detect.contacts import Candidates, Selection
from sonar_synth_ros.detect.suppression import DUPLICATE_IOU, duplicates, non_maximum_suppression

MODEL = Model(Path(), "fast", ("person", "tyre", "chain", "object"), (320, 576))
HERE, THERE, AROUND = (10, 10, 40, 40), (200, 10, 230, 40), (0, 0, 150, 150)


def select(*rows, classes=MODEL.classes, min_score=0.5, model=MODEL, **min_scores):
    """Each row is a box, then its scores as person, tyre, chain and object."""
    outlines = np.array([[*box, 0, 0, 0, 0] for box, *_ in rows], float)
    candidates = Candidates(outlines, np.array([scores for _, *scores in rows], float))
    found = Selection(model, classes, min_score, min_scores)(candidates)
    return [each for each in found if not each.is_faint]


def named(contacts):
    return [(each.label, each.score) for each in contacts]


def assert_suppresses_as_torchvision(boxes):
    wanted = torchvision.ops.nms(boxes, -torch.arange(len(boxes)).float(), DUPLICATE_IOU).tolist()
    on_host = non_maximum_suppression(np.triu(duplicates(boxes.numpy())[0], 1).astype(float))
    in_graph = non_maximum_suppression(duplicates(boxes)[0].float().triu(1), len(boxes) - 1)
    assert np.flatnonzero(on_host).tolist() == in_graph.nonzero()[:, 0].tolist() == wanted


@given(st.integers(0, 10_000), st.integers(1, 80))
def test_suppression_is_that_of_torchvision(seed, count):
    corner, size = torch.rand(2, count, 2, generator=torch.Generator().manual_seed(seed)) * 60
    assert_suppresses_as_torchvision(torch.cat([corner, corner + size + 8], -1))


def test_suppression_follows_a_row_of_boxes_to_its_end():
    """Each box overlaps only its neighbours, so each one's fate hangs on all before it."""
    assert_suppresses_as_torchvision(
        torch.tensor([[4.0 * n, 0, 4 * n + 10, 10] for n in range(40)])
    )


def test_a_contact_is_named_only_when_its_class_is_sure():
    sure, unsure = select((HERE, 0.1, 0.8, 0.02, 0.9), (THERE, 0.4, 0.3, 0, 0.7))
    assert (sure.label, sure.score, sure.objectness) == ("tyre", 0.8, 0.9)
    assert sure.runners_up == (("person", 0.1),)
    assert (unsure.label, unsure.score, unsure.objectness) == ("object", 0.7, 0.7)
    assert unsure.runners_up == (("person", 0.4), ("tyre", 0.3))


def test_no_min_score_gives_a_doubtful_name_or_hides_a_plain_contact():
    rows = (HERE, 0.3, 0, 0, 0.4), (THERE, 0, 0.6, 0, 0.95)
    assert named(select(*rows, min_score=0.1)) == [("tyre", 0.6), ("object", 0.4)]
    assert named(select(*rows, min_score=0.9)) == [("object", 0.95)]


def test_a_likely_person_is_a_contact_even_where_it_is_not_named():
    strict, row = replace(MODEL, sure_scores={"person": 0.8}), (HERE, 0.75, 0, 0, 0.3)
    [contact] = select(row, model=strict)
    assert (contact.label, contact.score) == ("object", pytest.approx(0.6))
    assert contact.runners_up == (("person", contact.score),)
    assert named(select(row, model=strict, classes=("person",))) == [("person", 0.75)]


def test_chosen_classes_are_scored_alone_and_no_other_suppresses_them():
    rows = (AROUND, 0, 0, 0.1, 0.99), (HERE, 0.35, 0.45, 0, 0.6)
    assert named(select(*rows)) == [("object", 0.99)]
    assert named(select(*rows, classes=("person",), min_score=0.3)) == [("person", 0.35)]
    assert named(select(*rows, classes=("person", "tyre"), min_score=0.3)) == [("tyre", 0.45)]
    assert not select(*rows, classes=("person", "tyre"))


def test_a_part_goes_with_its_whole_unless_it_is_surely_something_else():
    chain = AROUND, 0, 0, 0.9, 0.95
    assert named(select(chain, (HERE, 0, 0, 0.7, 0.8))) == [("chain", 0.9)]
    assert named(select(chain, (HERE, 0, 0.7, 0, 0.8))) == [("chain", 0.9), ("tyre", 0.7)]


def test_lowest_scores_can_be_given_by_class():
    rows = (HERE, 0.35, 0, 0, 0.4), (THERE, 0, 0.2, 0, 0.6)
    assert named(select(*rows, person=0.3, object=0.7)) == [("person", 0.35)]


@pytest.mark.parametrize("count", [1, 3])
def test_a_graphs_rows_come_back_as_candidates(count):
    outlines, scores = np.arange(count * 8.0).reshape(-1, 8), np.arange(count * 4.0).reshape(-1, 4)
    rows = outlines.repeat(4, axis=0), scores.ravel(), np.tile(np.arange(4), count)
    assert [each.tolist() for each in Candidates.of_rows(rows, 4)] == [
        outlines.tolist(),
        scores.tolist(),
    ]
