"""`sonar-synth demo`: the simulator into the detector, without ROS."""

from __future__ import annotations

import itertools
from argparse import Namespace

from ..detect import Detector
from ..io.overlay import draw_overlay, write_animation
from ..io.records import describe
from ..options import DEMO_SEED, SimulatorNodeOptions, TrackOptions
from ..sim.survey import survey
from ..track import Tracker, Viewpoint


def run(args: Namespace) -> None:
    detector, options = Detector(model=args.model), SimulatorNodeOptions(seed=DEMO_SEED)
    tracker, overlays = Tracker(TrackOptions()), []
    for index, frame in enumerate(itertools.islice(survey(options), args.pings)):
        result = detector(frame.ping)
        ids = tracker(frame.ping, result.detections, Viewpoint(), result.faint).ids
        print(f"ping {index}: {describe(result.detections)}")
        overlays.append(draw_overlay(frame.ping, result.detections, ids))
    print(f"wrote {write_animation(args.out, overlays, options.rate)}")
