"""Simulates a fixed set of pings to train on."""

from collections.abc import Iterator
from dataclasses import replace

from tqdm import tqdm

from ..sim import SimulatedPing, Simulator
from ..sim.batch import Stream, simulated_pings
from ..style import Stylist
from .loop import Machine


def training_pings(
    simulator: Simulator, seed: int, count: int, machine: Machine, style: str | None = None
) -> Iterator[SimulatedPing]:
    """Yields `count` simulated pings with a progress bar, in the named `style` if one is given."""
    stylist = Stylist(style, machine.device) if style else None
    frames = simulated_pings(simulator, (Stream.TRAINING, seed), count, machine.workers)
    for frame in tqdm(frames, "simulating", count, unit="ping", mininterval=1):
        yield replace(frame, ping=stylist(frame.ping)) if stylist else frame
