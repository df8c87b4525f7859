"""Reads the ground truth in a synthetic bag."""

from ...errors import SonarError
from ...messages.decode.decoder import stamp_of
from ...messages.decode.detections import read_detections
from ...messages.definitions import DETECTIONS
from ...messages.topics import sibling
from ...sonar import Annotation
from .reader import Bag


def read_truth(bag: Bag, ping_topic: str) -> dict[int, list[Annotation]]:
    """Returns each ping's true objects, by its stamp in nanoseconds.

    They come from the `ground_truth` topic in the pings' namespace, where a score of 0 marks a
    difficult object. It raises `SonarError` if the bag lacks that topic.
    """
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
