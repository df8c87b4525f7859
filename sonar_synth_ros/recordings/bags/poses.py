"""The poses in a bag, for its pings."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ...errors import SonarError
from ...messages.decode.decoder import stamp_of
from ...messages.decode.poses import PoseDecoder
from ...messages.topics import sibling
from ...navigation.navigator import Navigator
from ...settings.options import TrackOptions
from ...sonar import Frame
from .channels import Record
from .reader import Bag


class BagPoses:
    def __init__(
        self, bag: Bag, ping_topic: str, options: TrackOptions, note: Callable[[str], None]
    ) -> None:
        self._navigator, self._note = Navigator(options, note), note
        self._decode = PoseDecoder(self._navigator, options, note)
        # The global TF topics, or those of a namespace that holds the pings.
        trees = [
            name
            for name in bag.topics
            if name.rpartition("/")[2] in ("tf", "tf_static")
            and ping_topic.lstrip("/").startswith(sibling(name, "").lstrip("/"))
        ]
        self.topics = self._decode.topics(bag.topics, ping_topic, trees)
        if self._decode.missing:
            raise SonarError(f"{bag.path}: {self._decode.missing[0]}")

    def note(self, record: Record) -> None:
        channel = record.channel
        try:
            self._decode(channel.topic, self.topics[channel.topic], record.message())
        except (SonarError, AttributeError) as error:
            self._note(f"messages on {channel.topic} are passed over: {error}")

    def awaits(self, ping: Any) -> bool:
        return bool(self.topics) and self._navigator.awaits(ping.header.frame_id, stamp_of(ping))

    def placed(self, frame: Frame) -> Frame:
        place = self._navigator.place(frame)
        if frame.ping and self._navigator.problem:
            self._note(self._navigator.problem)
        return replace(self._navigator.upright(frame), place=place)

    def finish(self) -> None:
        if problem := self._navigator.fix_problem:
            self._note(problem)
