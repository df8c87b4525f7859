"""The ground truth in a synthetic bag."""

from __future__ import annotations

from ...errors import SonarError
from ...sonar import Annotation
from ..decoder import stamp_of
from ..definitions import DETECTIONS
from ..messages import read_detections
from ..topics import sibling
from .reader import Bag


def read_truth(bag: Bag, ping_topic: str) -> dict[int, list[Annotation]]:
    """By stamp, from `ground_truth` beside the pings. A score of 0 marks a difficult object."""
    topic = sibling(ping_topic, "ground_truth")
    if bag.topics.get(topic) != DETECTIONS:
        raise SonarError(f"{bag.path} has no Detection2DArray on {topic} to score against")
    return {
        stamp_of(message): [
            Annotation(each.label, each.box, difficult=not each.score, visibility=each.score)
            for each in read_detections(message)
        ]
        for message in (record.message() for record in bag.records([topic]))
    }
