"""`simulator_node`: flies a sonar over a seabed, and publishes pings, truth, TF and odometry."""

from __future__ import annotations

import time
from contextlib import ExitStack
from pathlib import Path

from ..io.bags import new_bag
from ..io.survey import survey_topics
from ..io.typestore import serialize
from ..options import SimulatorNodeOptions
from ..survey import Survey
from .messages import make_publisher
from .running import SonarNode, spin

# Seconds that a run of few pings waits for a subscriber, since discovery can outlast it.
_DISCOVERY = 5.0


class SimulatorNode(SonarNode):
    def __init__(self, stack: ExitStack) -> None:
        super().__init__("simulator_node")
        self._options = options = self.declare_options(SimulatorNodeOptions)
        self._survey = Survey(options)
        self._outlets = {
            topic: make_publisher(self, topic, kind)
            for topic, kind in survey_topics(options).items()
        }
        self._record = None
        if options.bag:
            folder = Path(options.bag).expanduser()
            self._record = stack.enter_context(new_bag(folder, options.storage))
        self._latest_start = time.monotonic() + _DISCOVERY * bool(options.pings)
        self.create_timer(1 / options.rate, self._ping)

    def _ping(self) -> None:
        is_heard = any(each.get_subscription_count() for each in self._outlets.values())
        if not (is_heard or self._survey.count or time.monotonic() > self._latest_start):
            return
        stamp = self.get_clock().now().nanoseconds
        for outgoing in self._survey.messages(stamp):
            self._outlets[outgoing.topic].publish(serialize(outgoing.kind, outgoing.message))
            if self._record:
                self._record(stamp, outgoing)
        if self._survey.count == self._options.pings:
            self.finish()
        else:
            self._survey.render()


def main() -> None:
    with ExitStack() as stack:
        spin(lambda: SimulatorNode(stack))
