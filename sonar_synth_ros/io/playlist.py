"""A recording as serialized messages, to be published in order."""

from __future__ import annotations

import heapq
import logging
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import SonarError
from ..options import GeometryOptions
from ..sonar import Ping, PolarGeometry
from .bags import Bag, bag_files
from .bags.pings import choose_topic, read_pings
from .definitions import IMAGE, PROJECTED
from .frames import Frame, Recording, open_recording
from .messages import header_message, image_message, projected_message
from .topics import companions
from .typestore import serialize

_log = logging.getLogger(__name__)
# Leaves bare pictures as they are, for the nodes that hear them to interpret.
_AS_RECORDED = GeometryOptions(layout="plain")
_VALID_TOPIC = re.compile(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)


class Timed(NamedTuple):
    time: int
    topic: str
    data: bytes


def _kind_for(ping: Ping) -> str:
    geometry = ping.geometry
    return PROJECTED if isinstance(geometry, PolarGeometry) and geometry.knows_range else IMAGE


def _converted(frames: Iterator[Frame], topic: str, kind: str) -> Iterator[Timed]:
    for index, frame in enumerate(frames):
        if frame.ping is None or _kind_for(frame.ping) != kind:
            _log.warning(
                "frame %s is not played: %s", frame.name, frame.error or "its type differs"
            )
            continue
        time, image = frame.time(index), frame.ping.image
        header = header_message(time if frame.stamp is None else frame.stamp, frame.frame_id)
        if kind == PROJECTED:
            message = projected_message(header, frame.ping)
        else:
            fits = image.dtype in (np.uint8, np.uint16)
            message = image_message(header, image if fits else image.astype(np.float32))
        yield Timed(time, topic, serialize(kind, message))


def _first_kind(frames: Iterator[Frame], source: Path) -> str:
    for frame in frames:
        if frame.ping:
            return _kind_for(frame.ping)
    raise SonarError(f"{source} holds no frame that can be read")


class Playlist:
    """A bag's topics play as recorded. Other pings, and those whose message package is not
    installed, play as `ProjectedSonarImage` if they have geometry and else as `Image`."""

    def __init__(
        self, source: Path, topic: str | None, is_installed: Callable[[str], bool]
    ) -> None:
        self._source, self._given = source, topic
        self._bag = Bag(source, Recording(source).note) if bag_files(source) else None
        self._recorded: dict[str, str] = {}
        self.skipped: list[str] = []
        if self._bag:
            self.ping_topic = choose_topic(self._bag, topic)
            for name, kind in self._bag.topics.items():
                if _VALID_TOPIC.fullmatch(name) and is_installed(kind) and name != "/clock":
                    self._recorded[name] = kind
                elif name not in (self.ping_topic, "/clock"):
                    self.skipped.append(f"{name} ({kind})")
            if companions(self.ping_topic, self._bag.topics).keys() - self._recorded.keys():
                self._recorded.pop(self.ping_topic, None)  # Its geometry would be lost.
        self.topics = dict(self._recorded)
        if not self._bag or self.ping_topic not in self._recorded:
            kind = _first_kind(self._frames(), source)
            if not self._bag:
                self.ping_topic = "/sonar/ping" if kind == PROJECTED else "/sonar/image"
            if not _VALID_TOPIC.fullmatch(self.ping_topic):
                raise SonarError(f"{self.ping_topic!r} is not a valid topic name in ROS 2")
            self.topics[self.ping_topic] = kind

    def _frames(self) -> Iterator[Frame]:
        if self._bag:
            return read_pings(self._bag, self.ping_topic, _AS_RECORDED)
        return open_recording(self._source, _AS_RECORDED, self._given).frames

    def _as_recorded(self) -> Iterator[Timed]:
        for record in self._bag.records(self._recorded) if self._bag else ():
            try:
                yield Timed(record.time, record.channel.topic, record.cdr())
            except SonarError as error:
                _log.warning("a message on %s is not played: %s", record.channel.topic, error)

    def __iter__(self) -> Iterator[Timed]:
        if self.ping_topic in self._recorded:
            return self._as_recorded()
        pings = _converted(self._frames(), self.ping_topic, self.topics[self.ping_topic])
        return iter(heapq.merge(self._as_recorded(), pings, key=lambda each: each.time))
