"""The poses in a bag, for its pings."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ...errors import SonarError
from ...options import TrackOptions
from ..decoder import stamp_of
from ..navigation import Navigation
from ..recording import Frame
from ..topics import sibling
from .channels import Record
from .reader import Bag


class BagPoses:
    def __init__(
        self, bag: Bag, ping_topic: str, options: TrackOptions, note: Callable[[str], None]
    ) -> None:
        self._navigation, self._note = Navigation(options, note), note
        # The global TF topics, or those of a namespace that holds the pings.
        trees = [
            name
            for name in bag.topics
            if name.rpartition("/")[2] in ("tf", "tf_static")
            and ping_topic.lstrip("/").startswith(sibling(name, "").lstrip("/"))
        ]
        self.topics = self._navigation.topics(bag.topics, ping_topic, trees)
        if self._navigation.missing:
            raise SonarError(f"{bag.path}: {self._navigation.missing[0]}")

    def note(self, record: Record) -> None:
        channel = record.channel
        try:
            self._navigation.note(channel.topic, self.topics[channel.topic], record.message())
        except (SonarError, AttributeError) as error:
            self._note(f"messages on {channel.topic} are passed over: {error}")

    def awaits(self, ping: Any) -> bool:
        return bool(self.topics) and self._navigation.awaits(ping.header.frame_id, stamp_of(ping))

    def placed(self, frame: Frame) -> Frame:
        if frame.ping is None:
            return frame
        place = self._navigation.place(frame.frame_id, frame.stamp or 0, frame.ping.axes)
        if self._navigation.problem:
            self._note(self._navigation.problem)
        ping = self._navigation.upright(frame.ping, frame.frame_id, frame.stamp or 0)
        return replace(frame, ping=ping, place=place)

    def finish(self) -> None:
        if problem := self._navigation.fix_problem:
            self._note(problem)
