"""`sonar-synth simulate --bag`."""

from __future__ import annotations

from argparse import Namespace

from tqdm import trange

from ..errors import SonarError
from ..io.bags import new_bag
from ..io.files import check_unused
from ..options import SimulatorNodeOptions
from ..survey import Survey
from .flags import given

# ROS takes time 0 for no time at all.
_START = 10**9


def run(args: Namespace) -> int:
    if args.config or args.sensor == "depth_camera" or args.layout == "fan":
        raise SonarError("a bag holds polar sonar pings: leave out --config, --sensor and --layout")
    flags = given(args, SimulatorNodeOptions)
    flags.setdefault("message", "projected")
    options = SimulatorNodeOptions(**flags, targets=",".join(args.target or ()))
    check_unused(args.bag)
    survey = Survey(options)
    with new_bag(args.bag, options.storage) as write:
        for index in trange(args.count, unit="ping", disable=None):
            if index:
                survey.render()
            stamp = _START + round(index * 1e9 / options.rate)
            for outgoing in survey.messages(stamp):
                write(stamp, outgoing)
    print(f"wrote {args.count} pings to {args.bag}")
    return 0
