"""Simulates the survey that the simulator node publishes, and that `simulate --bag` records."""

from collections.abc import Iterator

from ..messages.encode.fields import Outgoing
from ..messages.encode.survey import Placement, survey_messages
from ..settings.options import SimulatorNodeOptions
from ..style import Stylist
from .config import SimConfig
from .simulator import SimulatedPing, Simulator


def survey(options: SimulatorNodeOptions) -> Iterator[SimulatedPing]:
    """Returns the endless pings of the straight run that the options describe."""
    config = SimConfig().changed(
        targets=options.targets.split(","),
        fov=options.fov,
        range=(options.range_min, options.range_max),
        beams=options.beams,
        bins=options.bins,
        targets_per_scene=(3, 4),
        target_span=(0.05, 0.45),
        clutter_per_scene=(3, 7),
    )
    return Simulator(config).survey(options.seed, options.speed / options.rate)


class Survey:
    """Steps through a survey, and gives each ping, styled if asked, as ROS messages."""

    def __init__(self, options: SimulatorNodeOptions) -> None:
        self._options = options
        self._stylist = Stylist(options.style) if options.style else None
        self._frames = survey(options)
        self.count = 0
        """The number of pings that have been turned into messages."""
        self.seen: set[str] = set()
        """The classes of which a target has shown clearly."""
        self.render()

    def render(self) -> None:
        """Moves on to the next ping. This is the slow part, and it needs no time stamp."""
        self._frame = next(self._frames)
        self.seen.update(each.label for each in self._frame.annotations if not each.difficult)
        self._ping = self._stylist(self._frame.ping) if self._stylist else self._frame.ping

    def messages(self, stamp: int) -> list[Outgoing]:
        """Returns the messages of the current ping, with `stamp` in nanoseconds."""
        truth, sensor = self._frame.annotations, self._frame.sensor
        place = Placement(sensor.position, sensor.axes, sensor.aperture)
        self.count += 1
        is_first = self.count == 1
        return survey_messages(self._options, stamp, self._ping, truth, place, is_first=is_first)
