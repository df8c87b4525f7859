"""Implements `sonar-synth simulate --bag`."""

from argparse import Namespace

from tqdm import trange

from ..errors import SonarError
from ..recordings.bags import new_bag
from ..settings.options import SimulatorNodeOptions
from ..sim.shapes.targets import label_of
from ..sim.simulator import warn_of_unseen
from ..sim.survey import Survey
from ..system.writing import check_new_folder
from .flags import given

# The first stamp, in nanoseconds. It is not 0, which ROS takes to mean that no time is set.
_START = 10**9


def run(args: Namespace) -> None:
    """Writes `--count` pings of a simulated survey, with their truth and poses, as a ROS 2 bag."""
    if args.config or args.sensor == "depth_camera" or args.layout == "fan":
        raise SonarError("--config, --sensor and --layout go with --out, not with --bag")
    flags = given(args, SimulatorNodeOptions)
    flags.setdefault("message", "projected")
    options = SimulatorNodeOptions(**flags, targets=",".join(args.target or ()))
    check_new_folder(args.bag)
    survey = Survey(options)
    with new_bag(args.bag, options.storage) as write:
        for index in trange(args.count, unit="ping", disable=None):
            if index:
                survey.render()
            stamp = _START + round(index * 1e9 / options.rate)
            for outgoing in survey.messages(stamp):
                write(stamp, outgoing)
    warn_of_unseen(list(dict.fromkeys(map(label_of, options.targets.split(",")))), survey.seen)
    print(f"wrote {args.count} pings to {args.bag}")
