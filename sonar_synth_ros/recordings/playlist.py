"""Turns a recording into serialised messages, in the order in which to publish them."""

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
from ..messages.topics import info_topics
from ..messages.typestore import serialize
from ..settings.options import GeometryOptions
from ..sonar import Frame, Ping, PolarGeometry, to_polar
from ..track.measurements import USUAL_APERTURE
from .bags import Bag, bag_files
from .bags.pings import choose_topic, read_pings
from .formats import open_recording
from .recording import Recording

_log = logging.getLogger(__name__)
# These options leave bare pictures as they are, for their subscribers to interpret.
_AS_RECORDED = GeometryOptions(layout="plain")
_VALID_TOPIC = re.compile(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)


class TimedMessage(NamedTuple):
    """A message's CDR bytes, with its topic and its time in the recording in nanoseconds."""

    time: int
    topic: str
    data: bytes


def _has_geometry(ping: Ping) -> bool:
    return isinstance(ping.geometry, PolarGeometry) and ping.geometry.knows_range


def _as_picture(ping: Ping) -> np.ndarray:
    """Returns a ping's pixels for an `Image`.

    A polar ping gets the layout that is assumed of a bare picture: the nearest range in the first
    row, and port in the first column.
    """
    image, geometry = ping.image, ping.geometry
    if isinstance(geometry, PolarGeometry):
        _, _, first, last = geometry.sector
        image = to_polar(image, geometry)[:, :: 1 if first < last else -1]
    return image if image.dtype in (np.uint8, np.uint16) else image.astype(np.float32)


def _converted(frames: Iterator[Frame], topic: str, kind: str) -> Iterator[TimedMessage]:
    """Yields the frames as messages of type `kind`, and warns of those that cannot be played."""
    for frame in frames:
        if frame.ping is None or (kind == PROJECTED and not _has_geometry(frame.ping)):
            _log.warning("frame %s is not played: %s", frame.name, frame.error or "no geometry")
            continue
        header = frame_header(frame)
        if kind == PROJECTED:
            message = projected_message(header, frame.ping, frame.aperture or USUAL_APERTURE)
        else:
            message = image_message(header, _as_picture(frame.ping))
        yield TimedMessage(frame.time, topic, serialize(kind, message))


def _message_type(frames: Iterator[Frame], can_project: bool) -> str:
    """Returns the type to publish the pings as, judged by the first readable frame."""
    ping = next((frame.ping for frame in frames if frame.ping), None)
    if ping is None:
        raise SonarError("the recording holds no frame that can be read")
    if _has_geometry(ping) and not can_project:
        _log.warning("the pings play with no geometry: install marine_acoustic_msgs to keep it")
    return PROJECTED if _has_geometry(ping) and can_project else IMAGE


class Playlist:
    """Iterates over a recording's messages for playback. It can be iterated more than once.

    A bag's topics play as recorded. Pings from other formats, and those whose message package is
    not installed, play as `ProjectedSonarImage` if they have geometry and otherwise as `Image`.
    `topic` chooses the pings, and `is_installed` says whether a message type can be published.

    `topics` maps each topic that plays to its type, `ping_topic` is that of the pings, and
    `skipped` lists the bag's topics that cannot be played.
    """

    def __init__(
        self, source: Path, topic: str | None, is_installed: Callable[[str], bool]
    ) -> None:
        self._source, self._requested_topic = source, topic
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
            if info_topics(self.ping_topic, self._bag.topics).keys() - self._recorded.keys():
                self._recorded.pop(self.ping_topic, None)  # Its geometry would be lost.
        self.topics = dict(self._recorded)
        if not self._bag or self.ping_topic not in self._recorded:
            kind = _message_type(self._frames(), is_installed(PROJECTED))
            if not self._bag:
                self.ping_topic = "/sonar/ping" if kind == PROJECTED else "/sonar/image"
            if not _VALID_TOPIC.fullmatch(self.ping_topic):
                raise SonarError(f"{self.ping_topic!r} is not a valid topic name in ROS 2")
            self.topics[self.ping_topic] = kind

    def _frames(self) -> Iterator[Frame]:
        if self._bag:
            return read_pings(self._bag, self.ping_topic, _AS_RECORDED)
        return open_recording(self._source, _AS_RECORDED, self._requested_topic).frames

    def _as_recorded(self) -> Iterator[TimedMessage]:
        for record in self._bag.records(self._recorded) if self._bag else ():
            try:
                yield TimedMessage(record.time, record.channel.topic, record.cdr())
            except SonarError as error:
                _log.warning("a message on %s is not played: %s", record.channel.topic, error)

    def __iter__(self) -> Iterator[TimedMessage]:
        if self.ping_topic in self._recorded:
            return self._as_recorded()
        pings = _converted(self._frames(), self.ping_topic, self.topics[self.ping_topic])
        return iter(heapq.merge(self._as_recorded(), pings, key=lambda message: message.time))
