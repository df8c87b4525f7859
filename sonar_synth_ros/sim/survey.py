"""The run that the simulator node flies."""

from __future__ import annotations

from collections.abc import Iterator

from ..options import SimulatorNodeOptions
from .config import SimConfig
from .simulator import SimulatedPing, Simulator


def survey(options: SimulatorNodeOptions) -> Iterator[SimulatedPing]:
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
