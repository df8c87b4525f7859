"""Builds the status on `/diagnostics`: whether the detector gets pings, and keeps up with them."""

import time
from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue

from ..sonar import Result
from .inputs.source import PingSource

# Rates, latencies and warnings look back over this many seconds.
_WINDOW = 5.0
# A warning is given if more than this share of the recent pings was dropped.
_MAX_DROPPED_SHARE = 0.05

Problem = tuple[bytes, str]
"""A level of `DiagnosticStatus`, and the text that explains it."""


def status_message(problems: Sequence[Problem], values: Mapping[str, object]) -> DiagnosticStatus:
    """Returns a status at the level of the worst problem, whose text lists the worst first."""
    ranked = sorted(problems, key=lambda each: each[0], reverse=True)
    return DiagnosticStatus(
        level=ranked[0][0] if ranked else DiagnosticStatus.OK,
        message="; ".join(text for _, text in ranked) or "detecting",
        values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
    )


class Health:
    """Measures the detector's rates and latency during one activation of its node."""

    def __init__(self) -> None:
        self._counts = deque([(time.monotonic(), Counter[str]())])
        # Each entry holds the time of a result, its latency and its ping's age, in seconds.
        self._delays: deque[tuple[float, float, float]] = deque(maxlen=1000)
        self._last_echo = time.monotonic()

    def record(self, result: Result, ros_time: int) -> None:
        """Records that a result has been published, at the ROS time `ros_time` in nanoseconds."""
        now, frame = time.monotonic(), result.frame
        age = (ros_time - frame.stamp) / 1e9 if frame.stamp and ros_time else np.nan
        self._delays.append((now, now - (frame.received or 0) / 1e9, age))
        if result.ping.scaled.max():
            self._last_echo = now

    def check(self, source: PingSource, silence: float) -> tuple[list[Problem], dict[str, object]]:
        """Returns the present problems, and the rates, counts and latencies by their keys.

        `silence` is how many seconds may pass without a ping, a result or an echo before that is an
        error.
        """
        now, counts = time.monotonic(), source.counts.copy()
        self._counts.append((now, counts))
        while self._counts[1][0] < now - _WINDOW:
            self._counts.popleft()
        since, earlier = self._counts[0]
        recent = counts - earlier
        values: dict[str, object] = {
            "input_rate_hz": f"{recent['received'] / (now - since):.1f}",
            "output_rate_hz": f"{recent['answered'] / (now - since):.1f}",
            "seconds_since_ping": f"{now - source.last_received:.1f}",
            **counts,
            "last_error": source.last_error,
        }
        delays = [each[1:] for each in self._delays.copy() if each[0] >= since] or [(np.nan,) * 2]
        median, high = 1000 * np.quantile(delays, (0.5, 0.95), axis=0)
        timings = {"latency_ms": median[0], "latency_95_ms": high[0], "age_ms": median[1]}
        values |= {key: f"{value:.1f}" for key, value in timings.items()}
        return list(self._problems(source, recent, now, silence)), values

    def _problems(
        self, source: PingSource, recent: Counter[str], now: float, silence: float
    ) -> Iterator[Problem]:
        if (quiet := now - source.last_received) > silence:
            cause = source.follower.problem or "the sonar is silent"
            yield DiagnosticStatus.ERROR, f"no ping for {quiet:.0f} s: {cause}"
        elif (idle := now - source.last_answered) > silence and source.counts["received"] > 1:
            yield DiagnosticStatus.ERROR, f"no ping was answered for {idle:.0f} s"
        elif source.counts["answered"] and source.last_answered - self._last_echo > silence:
            yield DiagnosticStatus.ERROR, "the pings are blank"
        elif not source.counts["received"]:
            yield DiagnosticStatus.WARN, "waiting for the first ping"
        if recent["bad"]:
            yield DiagnosticStatus.WARN, f"{recent['bad']} bad pings: {source.last_error}"
        if recent["dropped"] > _MAX_DROPPED_SHARE * recent["received"]:
            yield DiagnosticStatus.WARN, f"{recent['dropped']} pings were dropped"
