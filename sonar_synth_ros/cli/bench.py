"""Implements `sonar-synth bench`."""

import importlib
import os
import tempfile
from argparse import Namespace
from pathlib import Path

from ..benchmark import live
from ..benchmark.bench import Bench
from ..benchmark.table import Size, Table
from ..detect import Model
from ..networks.devices import choose_device, cuda_present
from ..settings.options import DetectOptions
from ..system.parallel import cores
from .bench_flags import SECTIONS


def run(args: Namespace) -> None:
    """Runs the chosen sections of the benchmark on `--cores` cores, and prints their times."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: args.cores])
    model = args.model or DetectOptions.model
    Model.load(model)
    usual = [name for name in SECTIONS if name != "gpu" or cuda_present()]
    sections = ["gpu"] if args.gpu else args.only or usual
    if "gpu" in sections:
        choose_device("cuda")
    print(f"{cores()} cores. Times are for one frame; 2.00x is twice as fast as the baseline.")
    if not live.has_ros():
        print("The nodes are not timed: source ROS 2, or run this through scripts/with-ros.")
    sizes, table = [Size(*each) for each in args.sizes], Table()
    for name in sections:
        print(name, flush=True)
        with tempfile.TemporaryDirectory(prefix="sonar-synth-") as folder:
            bench = Bench(Path(folder), sizes, args.rounds, args.frames, model, args.yolo, table)
            importlib.import_module(f"..benchmark.{name}", __package__).run(bench)
    print(*table.summary(), sep="\n")
