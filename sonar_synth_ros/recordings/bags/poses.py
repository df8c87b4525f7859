"""Gives a bag's pings their poses, from its TF, odometry and fixes."""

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
    """Feeds a navigator from a bag's pose topics, and looks up each ping's pose in it.

    `topics` maps the pose topics in use to their types, and `note` receives warnings. It raises
    `SonarError` if an option names a topic that the bag lacks.
    """

    def __init__(
        self, bag: Bag, ping_topic: str, options: TrackOptions, note: Callable[[str], None]
    ) -> None:
        self._navigator, self._note = Navigator(options, note), note
        self._decode = PoseDecoder(self._navigator, options, note)
        # These are the global TF topics, and those of any namespace that holds the pings.
        tf_topics = [
            name
            for name in bag.topics
            if name.rpartition("/")[2] in ("tf", "tf_static")
            and ping_topic.lstrip("/").startswith(sibling(name, "").lstrip("/"))
        ]
        self.topics = self._decode.topics(bag.topics, ping_topic, tf_topics)
        if self._decode.missing:
            raise SonarError(f"{bag.path}: {self._decode.missing[0]}")

    def add(self, record: Record) -> None:
        """Takes a message from one of `topics`. An invalid one is skipped with a warning."""
        channel = record.channel
        try:
            self._decode(channel.topic, self.topics[channel.topic], record.message())
        except (SonarError, AttributeError) as error:
            self._note(f"messages on {channel.topic} are passed over: {error}")

    def awaits(self, ping: Any) -> bool:
        """Returns whether later poses in the bag would place this ping's message better."""
        return bool(self.topics) and self._navigator.awaits(ping.header.frame_id, stamp_of(ping))

    def with_pose(self, frame: Frame) -> Frame:
        """Returns the frame with its pose, and corrected if the sonar is upside down."""
        place = self._navigator.place(frame)
        if frame.ping and self._navigator.problem:
            self._note(self._navigator.problem)
        return replace(self._navigator.upright(frame), place=place)

    def finish(self) -> None:
        """Warns, at the end of the bag, if it had fixes but none could be used."""
        if problem := self._navigator.fix_problem:
            self._note(problem)
