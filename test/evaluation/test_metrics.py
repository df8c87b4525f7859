import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from sonar_synth_ros.evaluation.scoring import IOUS, Outcome, class_scores
from sonar_synth_ros.sonar import Annotation, Detection


def random_outcome(rng):
    def box():
        corner = rng.uniform(0, 60, 2)
        return np.r_[corner, corner + rng.uniform(15, 40, 2)]

    truth = [Annotation("a", tuple(box()), difficult=i == 2) for i in range(rng.integers(4))]
    near = [np.add(each.box, rng.uniform(-7, 7, 4)) for each in truth * 2 if rng.random() < 0.6]
    found = [Detection("a", rng.random(), tuple(each)) for each in (*near, box())]
    return Outcome(found, truth)


def pycocotools_ap(outcomes, iou):
    def record(image, box, **more):
        size = [box[2] - box[0], box[3] - box[1]]
        return {"image_id": image, "category_id": 1, "bbox": [*box[:2], *size], "area": 1, **more}

    listed = list(enumerate(outcomes))
    objects = [record(i, t.box, iscrowd=t.difficult) for i, each in listed for t in each.truth]
    truth = COCO()
    truth.dataset = {
        "info": {},
        "images": [{"id": index} for index, _ in listed],
        "categories": [{"id": 1}],
        "annotations": [{"id": index, **each} for index, each in enumerate(objects, 1)],
    }
    truth.createIndex()
    found = [record(i, d.box, score=d.score) for i, each in listed for d in each.detections]
    evaluator = COCOeval(truth, truth.loadRes(found), "bbox")
    evaluator.params.iouThrs = np.array([iou])
    evaluator.evaluate()
    evaluator.accumulate()
    return evaluator.eval["precision"][0, :, 0, 0, -1].mean()


@given(st.integers(0, 10_000))
def test_ap_agrees_with_pycocotools(seed):
    rng = np.random.default_rng(seed)
    outcomes = [random_outcome(rng) for _ in range(15)]
    scores = class_scores(outcomes, "a", 0.5)
    theirs = [pycocotools_ap(outcomes, iou) for iou in IOUS]
    assert [scores["ap25"], scores["ap50"]] == pytest.approx(theirs)


def test_counts_at_the_threshold_and_intervals_by_scene():
    box, elsewhere = (0, 0, 9, 9), (50, 50, 60, 60)
    hit = Outcome([Detection("a", 0.9, box), Detection("a", 0.8, box)], [Annotation("a", box)])
    miss = Outcome([Detection("a", 0.2, elsewhere)], [Annotation("a", box)])
    scores = class_scores([hit, miss], "a", 0.5, scenes=["one", "two"])
    assert (scores["recall"], scores["false_per_frame"]) == (0.5, 0.5)
    assert scores["ap25_interval"] == (0, 1)
    assert class_scores([hit, miss], "b", 0.5)["ap25"] is None
