"""Implements `holoocean_node`, which steps a HoloOcean scenario and publishes its imaging sonar."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from std_msgs.msg import Float64MultiArray

from ..errors import SonarError
from ..messages.decode.holoocean import ScenarioSonar
from ..messages.definitions import PROJECTED
from ..messages.encode.fields import header_message
from ..messages.encode.pings import projected_message
from ..messages.typestore import serialize
from ..recordings.arrays import read_arrays
from ..settings.options import HoloOceanNodeOptions
from ..sonar import Z_FORWARD
from ..system.reading import read_json
from .clock import ClockPublisher
from .messages import make_publisher
from .running import SonarNode, spin, steady_timer

States = Iterator[dict[str, Any]]


def _scenario(name_or_path: str | None) -> Any:
    """Returns the scenario in a JSON file, or the installed one of this name."""
    if name_or_path is None:
        raise SonarError("set scenario to a JSON file, or to an installed scenario's name")
    path = Path(name_or_path).expanduser()
    if path.suffix.lower() == ".json" or path.exists():
        return read_json(path)
    from holoocean import packagemanager

    return packagemanager.get_scenario(name_or_path)


def _replayed(path: Path, sonar: ScenarioSonar) -> States:
    """Yields saved pings as HoloOcean's states, which are empty on the ticks between pings."""
    for image in read_arrays(path):
        yield from [{}] * (round(sonar.tick_rate / sonar.rate) - 1)
        yield {sonar.name: image}


class HoloOceanNode(SonarNode):
    """Publishes a HoloOcean sonar's pings on `ping`, and the simulation's time on `/clock`.

    The simulated world is closed when `stack` is.
    """

    def __init__(self, stack: ExitStack) -> None:
        super().__init__("holoocean_node")
        self._options = options = self.declare_options(HoloOceanNodeOptions)
        scenario = _scenario(options.scenario)
        self._sonar = ScenarioSonar.find(scenario, options.sensor, mirror=options.mirror)
        self._pings, self._set_clock = make_publisher(self, "ping", PROJECTED), ClockPublisher(self)
        if options.replay:
            self._states = _replayed(Path(options.replay).expanduser(), self._sonar)
        else:
            self._states = self._simulated(scenario, stack)
        self._ticks = 0
        steady_timer(self, 1 / self._sonar.tick_rate, self._tick)

    def _simulated(self, scenario: Any, stack: ExitStack) -> States:
        """Starts HoloOcean, steers its agent by the topic `command`, and returns its states."""
        import holoocean

        world = stack.enter_context(holoocean.make(scenario_cfg=scenario))

        def act(command: Float64MultiArray) -> None:
            world.act(self._sonar.agent, np.array(command.data))

        self.create_subscription(Float64MultiArray, "command", act, 1)
        return iter(world.tick, None)

    def _tick(self) -> None:
        if (state := next(self._states, None)) is None:
            return self.finish()
        self._ticks += 1
        stamp = round(self._ticks * 1e9 / self._sonar.tick_rate)
        self._set_clock(stamp)
        if ping := self._sonar.ping(state):
            header = header_message(stamp, self._options.frame_id)
            message = projected_message(header, replace(ping, axes=Z_FORWARD), self._sonar.aperture)
            self._pings.publish(serialize(PROJECTED, message))


def main() -> None:
    """Runs the node until its replay ends, or it is signalled to stop."""
    with ExitStack() as stack:
        spin(lambda: HoloOceanNode(stack))
