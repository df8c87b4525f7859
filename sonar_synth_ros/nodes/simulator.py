"""Implements `simulator_node`, which flies a simulated sonar over a seabed."""

import time
from contextlib import ExitStack
from pathlib import Path

from ..messages.encode.survey import survey_topics
from ..messages.typestore import serialize
from ..recordings.bags import new_bag
from ..settings.options import SimulatorNodeOptions
from ..sim.survey import Survey
from .messages import make_publishers
from .running import SonarNode, spin

# A run with a set number of pings waits this many seconds for a subscriber, since it could
# otherwise end before discovery does.
_DISCOVERY_TIME = 5.0


class SimulatorNode(SonarNode):
    """Publishes a simulated survey's pings, truth, TF and odometry, and can record them.

    The bag, if one is asked for, is closed when `stack` is.
    """

    def __init__(self, stack: ExitStack) -> None:
        super().__init__("simulator_node")
        self._options = options = self.declare_options(SimulatorNodeOptions)
        self._survey = Survey(options)
        self._publishers_by_topic = make_publishers(self, survey_topics(options))
        self._record = None
        if options.bag:
            folder = Path(options.bag).expanduser()
            self._record = stack.enter_context(new_bag(folder, options.storage))
        self._latest_start = time.monotonic() + _DISCOVERY_TIME * bool(options.pings)
        self.create_timer(1 / options.rate, self._ping)

    def _ping(self) -> None:
        is_heard = any(each.get_subscription_count() for each in self._publishers_by_topic.values())
        if not (is_heard or self._survey.count or time.monotonic() > self._latest_start):
            return
        stamp = self.get_clock().now().nanoseconds
        for outgoing in self._survey.messages(stamp):
            data = serialize(outgoing.kind, outgoing.message)
            self._publishers_by_topic[outgoing.topic].publish(data)
            if self._record:
                self._record(stamp, outgoing)
        if self._survey.count == self._options.pings:
            self.finish()
        else:
            self._survey.render()


def main() -> None:
    """Runs the node until it has published its pings, or is signalled to stop."""
    with ExitStack() as stack:
        spin(lambda: SimulatorNode(stack))
