"""Opens frames with their ground truth for evaluation, from a labelled set or a synthetic bag."""

import itertools
import logging
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..errors import SonarError
from ..recordings.bags import Bag, bag_files
from ..recordings.bags.pings import choose_topic, read_pings
from ..recordings.bags.truth import read_truth
from ..recordings.recording import Recording
from ..settings.options import GeometryOptions
from ..settings.presets import preset_topic
from ..sonar import Annotation, Frame, Ping, PingBuilder
from .labelled import class_name, read_labelled

_log = logging.getLogger(__name__)


class EvaluationSet(NamedTuple):
    """The frames to evaluate on: each one's name and true objects, and a way to load its ping."""

    names: list[str]
    truths: list[list[Annotation]]
    ping: Callable[[int], Ping]
    """The function that loads a ping by its index. It is quickest in ascending order."""


def _from_bag(
    source: Path, options: GeometryOptions, given_topic: str | None, renames: Mapping[str, str]
) -> EvaluationSet:
    bag = Bag(source, Recording(source).note)
    topic = choose_topic(bag, given_topic or preset_topic(options.sonar))
    truth = read_truth(bag, topic)

    def frames() -> Iterator[Frame]:
        return (each for each in read_pings(bag, topic, options) if each.stamp in truth)

    names, truths = [], []
    for frame in frames():
        if frame.ping is None or frame.stamp is None:
            raise SonarError(f"{source}: frame {frame.name}: {frame.error}")
        names.append(f"frame {frame.name}")
        truths.append([replace(a, label=class_name(a.label, renames)) for a in truth[frame.stamp]])
    if not names:
        raise SonarError(f"no ping on {topic} has ground truth with its stamp")
    if left_out := bag.count(topic) - len(names):
        _log.warning("%d pings have no ground truth, and are left out", left_out)
    stream, position = frames(), 0

    def ping(index: int) -> Ping:
        nonlocal stream, position
        if index < position:
            stream, position = frames(), 0
        found, position = next(itertools.islice(stream, index - position, None)).ping, index + 1
        assert found
        return found

    return EvaluationSet(names, truths, ping)


def open_evaluation_set(
    source: Path,
    options: GeometryOptions,
    topic: str | None,
    label_format: str,
    renames: Mapping[str, str],
) -> EvaluationSet:
    """Opens a synthetic bag or a labelled data set for evaluation.

    `topic` applies to a bag, and `label_format` to a data set. `renames` maps old class names to
    new ones. A bag's pings that have no ground truth are left out with a warning.
    """
    if bag_files(source):
        return _from_bag(source, options, topic, renames)
    frames = read_labelled(source, label_format=label_format, renames=renames)
    build = PingBuilder(options)
    return EvaluationSet(
        [frame.path.name for frame in frames],
        [frame.annotations for frame in frames],
        lambda index: frames[index].ping(build),
    )
