"""`sonar-synth demo`: the simulator into the detector, without ROS."""

from __future__ import annotations

import itertools
from argparse import Namespace

from ..detect import Detector
from ..io.overlay import draw_overlay, write_animation
from ..io.records import describe
from ..options import DEMO_SEED, SimulatorNodeOptions
from ..sim.survey import survey


def run(args: Namespace) -> None:
    detector, options = Detector(model=args.model), SimulatorNodeOptions(seed=DEMO_SEED)
    overlays = []
    for index, frame in enumerate(itertools.islice(survey(options), args.pings)):
        detections = detector(frame.ping).detections
        print(f"ping {index}: {describe(detections)}")
        overlays.append(draw_overlay(frame.ping, detections))
    print(f"wrote {write_animation(args.out, overlays, options.rate)}")
