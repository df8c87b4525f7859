"""Implements `sonar-synth demo`, which feeds the simulator's pings to the detector without ROS."""

import itertools
from argparse import Namespace

from ..outputs.overlay import draw_overlay, write_animation
from ..outputs.records import describe
from ..pipeline import Pipeline
from ..settings.options import DEMO_SEED, SimulatorNodeOptions
from ..sim.survey import survey


def run(args: Namespace) -> None:
    """Prints the detections in each ping of a simulated survey, and writes an animation of them."""
    pipeline, options = Pipeline(model=args.model), SimulatorNodeOptions(seed=DEMO_SEED)
    overlays = []
    for index, simulated in enumerate(itertools.islice(survey(options), args.pings)):
        result = pipeline(simulated.ping)
        print(f"ping {index}: {describe(result.detections)}")
        overlays.append(draw_overlay(result))
    print(f"wrote {write_animation(args.out, overlays, options.rate)}")
