"""The node behind `sonar-synth play`."""

import time

from ..recordings.playlist import Playlist
from ..settings.options import PlayOptions
from .clock import ClockPublisher
from .messages import make_publisher
from .running import SonarNode, steady_timer

# Seconds: between ticks of /clock; for subscribers to match; between the end and a loop's start.
_TICK, _MATCHING, _PAUSE = 0.005, 0.5, 0.1


class PlayerNode(SonarNode):
    def __init__(self, playlist: Playlist, options: PlayOptions) -> None:
        super().__init__("player")
        self._playlist, self._options = playlist, options
        self._publishers_by_topic = {
            topic: make_publisher(self, topic, kind) for topic, kind in playlist.topics.items()
        }
        self._set_clock = ClockPublisher(self)
        self.played = 0
        """How many pings."""
        self._rewind(time.monotonic() + options.wait)
        steady_timer(self, _TICK, self._tick)

    def _rewind(self, start: float) -> None:
        self._messages = iter(self._playlist)
        self._next = next(self._messages, None)
        self._start, self._first_time = start, self._next.time if self._next else 0

    def _tick(self) -> None:
        now = time.monotonic()
        if now < self._start:
            if self._publishers_by_topic[self._playlist.ping_topic].get_subscription_count():
                self._start = min(self._start, now + _MATCHING)
            return
        clock = self._first_time + int((now - self._start) * self._options.rate * 1e9)
        while self._next and self._next.time <= clock:
            if time.monotonic() - now > _TICK:  # Behind: the clock waits for the messages.
                clock = self._next.time
                break
            self._publishers_by_topic[self._next.topic].publish(self._next.data)
            self.played += self._next.topic == self._playlist.ping_topic
            self._next = next(self._messages, None)
        self._set_clock(clock)
        if self._next is None and self._options.loop:
            self._rewind(now + _PAUSE)
        elif self._next is None:
            self.finish()

    def destroy_node(self) -> None:
        print(f"played {self.played} pings", flush=True)
        super().destroy_node()
