"""A recording as serialized messages, to be published in order."""

import heapq
import logging
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import SonarError
from ..messages.definitions import IMAGE, PROJECTED
from ..messages.encode.fields import frame_header
from ..messages.encode.pings import image_message, projected_message
from ..messages.topics import companions
from ..messages.typestore import serialize
from ..settings.options import GeometryOptions
from ..sonar import Frame, Ping, PolarGeometry, to_polar
from ..track.measurements import USUAL_APERTURE
from .bags import Bag, bag_files
from .bags.pings import choose_topic, read_pings
from .formats import open_recording
from .recording import Recording

_log = logging.getLogger(__name__)
# Leaves bare pictures as they are, for the nodes that hear them to interpret.
_AS_RECORDED = GeometryOptions(layout="plain")
_VALID_TOPIC = re.compile(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)


class Timed(NamedTuple):
    time: int
    topic: str
    data: bytes


def _has_geometry(ping: Ping) -> bool:
    return isinstance(ping.geometry, PolarGeometry) and ping.geometry.knows_range


def _as_picture(ping: Ping) -> np.ndarray:
    """A polar ping gets the layout that a bare picture is taken to have: near and port first."""
    image, geometry = ping.image, ping.geometry
    if isinstance(geometry, PolarGeometry):
        image = to_polar(image, geometry)[
            :, :: 1 if geometry.sector[2] < geometry.sector[3] else -1
        ]
    return image if image.dtype in (np.uint8, np.uint16) else image.astype(np.float32)


def _converted(frames: Iterator[Frame], topic: str, kind: str) -> Iterator[Timed]:
    for frame in frames:
        if frame.ping is None or (kind == PROJECTED and not _has_geometry(frame.ping)):
            _log.warning("frame %s is not played: %s", frame.name, frame.error or "no geometry")
            continue
        header = frame_header(frame)
        if kind == PROJECTED:
            message = projected_message(header, frame.ping, frame.aperture or USUAL_APERTURE)
        else:
            message = image_message(header, _as_picture(frame.ping))
        yield Timed(frame.time, topic, serialize(kind, message))


def _kind_for(frames: Iterator[Frame], can_project: bool) -> str:
    ping = next((frame.ping for frame in frames if frame.ping), None)
    if ping is None:
        raise SonarError("the recording holds no frame that can be read")
    if _has_geometry(ping) and not can_project:
        _log.warning("the pings play with no geometry: install marine_acoustic_msgs to keep it")
    return PROJECTED if _has_geometry(ping) and can_project else IMAGE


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
            kind = _kind_for(self._frames(), is_installed(PROJECTED))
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
