"""Implements the node behind `sonar-synth play`."""

import time

from ..recordings.playlist import Playlist
from ..settings.options import PlayOptions
from .clock import ClockPublisher
from .messages import make_publishers
from .running import SonarNode, steady_timer

# The period of /clock, in seconds.
_TICK = 0.005
# Playing starts this many seconds after the first subscriber appears, so that others can match.
_MATCHING_TIME = 0.5
# A loop starts again this many seconds after its end.
_LOOP_PAUSE = 0.1


class PlayerNode(SonarNode):
    """Publishes a playlist's messages at their recorded times, and that time on `/clock`.

    It first waits up to `options.wait` seconds for a subscriber to the pings.
    """

    def __init__(self, playlist: Playlist, options: PlayOptions) -> None:
        super().__init__("player")
        self._playlist, self._options = playlist, options
        self._publishers_by_topic = make_publishers(self, playlist.topics)
        self._set_clock = ClockPublisher(self)
        self.played = 0
        """The number of pings that have been published."""
        self._rewind(time.monotonic() + options.wait)
        steady_timer(self, _TICK, self._tick)

    def _rewind(self, start: float) -> None:
        """Goes back to the first message, which is due at the monotonic time `start` in seconds."""
        self._messages = iter(self._playlist)
        self._next = next(self._messages, None)
        self._start, self._first_time = start, self._next.time if self._next else 0

    def _tick(self) -> None:
        now = time.monotonic()
        if now < self._start:
            if self._publishers_by_topic[self._playlist.ping_topic].get_subscription_count():
                self._start = min(self._start, now + _MATCHING_TIME)
            return
        clock = self._first_time + int((now - self._start) * self._options.rate * 1e9)
        while self._next and self._next.time <= clock:
            if time.monotonic() - now > _TICK:  # The clock waits for messages that are late.
                clock = self._next.time
                break
            self._publishers_by_topic[self._next.topic].publish(self._next.data)
            self.played += self._next.topic == self._playlist.ping_topic
            self._next = next(self._messages, None)
        self._set_clock(clock)
        if self._next is None and self._options.loop:
            self._rewind(now + _LOOP_PAUSE)
        elif self._next is None:
            self.finish()

    def destroy_node(self) -> None:
        """Prints how many pings were played, and destroys the node."""
        print(f"played {self.played} pings", flush=True)
        super().destroy_node()
