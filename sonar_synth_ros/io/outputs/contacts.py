"""Runs of detections that show one object, so that a report lists it once."""

from __future__ import annotations

from dataclasses import dataclass

from ...sonar import Box, Detection
from ...sonar.annotation import box_iou
from .finding import Finding

MAX_GAP = 10
"""Frames in which a contact may go unseen."""
_MIN_OVERLAP = 0.15


@dataclass(eq=False)
class Contact:
    """Times are seconds from the recording's start."""

    best: Detection
    best_in: Finding
    first_seen: float
    last_seen: float
    last_box: Box
    last_index: int
    count: int = 1


class Contacts:
    """A detection joins the contact of its class whose last box it overlaps most."""

    def __init__(self) -> None:
        self.open: list[Contact] = []

    def add(self, found: Finding, seconds: float, max_gap: int) -> list[Contact]:
        """Returns the contacts that have ended."""
        ended = [each for each in self.open if found.index - each.last_index - 1 > max_gap]
        self.open = [each for each in self.open if each not in ended]
        for detection in found.detections:
            overlaps = {
                each: box_iou(each.last_box, detection.box)
                for each in self.open
                if each.best.label == detection.label and each.last_index < found.index
            }
            if max(overlaps.values(), default=0) < _MIN_OVERLAP:
                self.open.append(
                    Contact(detection, found, seconds, seconds, detection.box, found.index)
                )
                continue
            contact = max(overlaps, key=overlaps.__getitem__)
            contact.last_seen, contact.last_box = seconds, detection.box
            contact.last_index, contact.count = found.index, contact.count + 1
            if detection.score > contact.best.score:
                contact.best, contact.best_in = detection, found
        return ended
