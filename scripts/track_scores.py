"""Measures what tracking does to false contacts and to true targets, on a simulated survey."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from sonar_synth_ros.evaluation.metrics import overlap
from sonar_synth_ros.navigation.place import Place
from sonar_synth_ros.navigation.pose import Pose
from sonar_synth_ros.pipeline import Pipeline
from sonar_synth_ros.settings.options import SimulatorNodeOptions
from sonar_synth_ros.sim.survey import survey
from sonar_synth_ros.sonar import Annotation, Frame, Result
from sonar_synth_ros.sonar.annotation import box_iou
from sonar_synth_ros.track import Track

_IOU = 0.25
# A target may be out of sight for this many pings. A target that the survey's start or end cuts
# to fewer clear pings than this is not counted.
_GAP = 10
Truth = Sequence[Annotation]


@dataclass(eq=False)
class _Target:
    """A true target, followed from the ping numbered `first` to the one numbered `last`."""

    latest: Annotation
    first: int
    last: int
    clear: int = 0
    """The number of pings in which it was not marked as difficult."""
    is_detected: bool = False
    ids: set[int] = field(default_factory=set)
    is_misnamed: bool = False


def fly(pipeline: Pipeline, options: SimulatorNodeOptions) -> Iterator[tuple[Result, Truth]]:
    """Yields the pipeline's result for each ping of a simulated survey, with the ping's truth."""
    for index, simulated in enumerate(itertools.islice(survey(options), options.pings)):
        sensor, stamp = simulated.sensor, round(1e9 * (1 + index / options.rate))
        frame = Frame(simulated.ping, stamp, aperture=sensor.aperture)
        if pipeline.options.pose != "none":
            frame = replace(
                frame, place=Place("odom", Pose(sensor.axes, np.array(sensor.position)))
            )
        yield pipeline(frame), simulated.annotations


def _follow(targets: list[_Target], truth: Sequence[Annotation], index: int) -> list[_Target]:
    """Returns the target of each true box in ping `index`, adding any new one to `targets`.

    A box continues the target whose last box it overlaps most.
    """
    seen = []
    for each in truth:
        overlaps = {
            target: box_iou(target.latest.box, each.box)
            for target in targets
            if target.latest.label == each.label and index - _GAP <= target.last < index
        }
        if max(overlaps.values(), default=0):
            target = max(overlaps, key=overlaps.__getitem__)
        else:
            targets.append(target := _Target(each, index, index))
        target.latest, target.last, target.clear = each, index, target.clear + (not each.difficult)
        seen.append(target)
    return seen


def score_tracking(pipeline: Pipeline, options: SimulatorNodeOptions) -> Counter[str]:
    """Flies a survey through a new pipeline, and returns counts that add up over surveys.

    A detection is true if it overlaps a target of its class. A track is true if most of its
    detections overlap targets of its final class.
    """
    counts, index = Counter[str](), 0
    targets: list[_Target] = []
    tracks: dict[int, Track] = {}
    covered: defaultdict[int, list[list[_Target]]] = defaultdict(list)
    for index, (result, truth) in enumerate(fly(pipeline, options)):
        seen = _follow(targets, truth, index)
        tracks.update((track.serial, track) for track in result.ended_tracks)
        for found, track in zip(result.detections, result.tracks, strict=True):
            under = [each for each in seen if overlap(found.box, each.latest) >= _IOU]
            covered[track.serial].append(under)
            right = [each for each in under if each.latest.label == found.label]
            for target in right:
                target.is_detected |= not target.latest.difficult
            kind = "true" if right else "false"
            counts[f"{kind} detections"] += 1
            counts[f"{kind} detections with an id"] += bool(track.id)
    tracks.update((track.serial, track) for track in pipeline.tracker.tracks)
    for serial, overlaps_by_ping in covered.items():
        track = tracks[serial]
        alike = [
            [each for each in under if each.latest.label == track.label]
            for under in overlaps_by_ping
        ]
        if sum(map(bool, alike)) < math.ceil(len(alike) / 2):
            counts.update({"false objects": 1, "false tracks": bool(track.id)})
            for target, count in Counter(itertools.chain(*overlaps_by_ping)).items():
                target.is_misnamed |= bool(track.id) and 2 * count >= len(overlaps_by_ping)
        elif track.id:
            Counter(itertools.chain(*alike)).most_common(1)[0][0].ids.add(track.id)
    for target in targets:
        if target.clear and (target.clear >= _GAP or 0 < target.first <= target.last < index):
            counts["targets"] += 1
            counts["detected"] += target.is_detected
            is_lost = target.is_detected and not target.ids
            counts.update(lost=is_lost, misnamed=is_lost and target.is_misnamed)
            counts["second ids"] += max(len(target.ids) - 1, 0)
    return counts
