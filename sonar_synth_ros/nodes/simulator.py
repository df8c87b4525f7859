"""`simulator_node`: flies a sonar over a seabed, and publishes pings, truth, TF and odometry."""

import time
from contextlib import ExitStack
from pathlib import Path

from ..messages.encode.survey import survey_topics
from ..messages.typestore import serialize
from ..recordings.bags import new_bag
from ..settings.options import SimulatorNodeOptions
from ..sim.survey import Survey
from .messages import make_publisher
from .running import SonarNode, spin

# Seconds that a run of few pings waits for a subscriber, since discovery can outlast it.
_DISCOVERY = 5.0


class SimulatorNode(SonarNode):
    def __init__(self, stack: ExitStack) -> None:
        super().__init__("simulator_node")
        self._options = options = self.declare_options(SimulatorNodeOptions)
        self._survey = Survey(options)
        self._publishers_by_topic = {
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
        is_heard = any(each.get_subscription_count() for each in self._publishers_by_topic.values())
        if not (is_heard or self._survey.count or time.monotonic() > self._latest_start):
            return
        stamp = self.get_clock().now().nanoseconds
        for outgoing in self._survey.messages(stamp):
            self._publishers_by_topic[outgoing.topic].publish(
                serialize(outgoing.kind, outgoing.message)
            )
            if self._record:
                self._record(stamp, outgoing)
        if self._survey.count == self._options.pings:
            self.finish()
        else:
            self._survey.render()


def main() -> None:
    with ExitStack() as stack:
        spin(lambda: SimulatorNode(stack))
