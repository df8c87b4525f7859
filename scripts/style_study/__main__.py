"""Trains what a table of docs/style-results.md needs, and prints the table."""

import argparse
import sys
from pathlib import Path

import tables
from plan import Job, Plan, Study, train_missing

from sonar_synth_ros.errors import run_main
from sonar_synth_ros.networks.devices import choose_device
from sonar_synth_ros.system.parallel import cores
from sonar_synth_ros.system.shipped import shipped


def _jobs(plan: Plan, table: str) -> list[Job]:
    if table == "detection":
        return list(plan.detectors().values())
    if table == "segmentation":
        return [job for jobs in plan.segmenters().values() for job in jobs]
    return [style.job for _, style in plan.styles().values() if style]


def _run() -> None:
    parser = argparse.ArgumentParser("style_study", description=__doc__)
    parser.add_argument("tables", nargs="+", choices=("detection", "segmentation", "distance"))
    parser.add_argument("--data", type=Path, required=True, help="the folder of real sets")
    parser.add_argument("--out", type=Path, default=Path("runs/study"), help="keeps the models")
    parser.add_argument("--config", type=Path, default=shipped("config") / "study/aris_tank.yaml")
    parser.add_argument("--split", default="val", help="the frames to score on (default: val)")
    args = parser.parse_args()
    plan = Plan(Study.read(args.config), args.data, args.out)
    split = tables.Split(plan, args.split)
    jobs = [job for table in args.tables for job in _jobs(plan, table)]
    train_missing(jobs, cores() if choose_device("auto") == "cuda" else 1)
    for table in args.tables:
        print()
        for number, row in enumerate(getattr(tables, table)(plan, split)):
            print(f"| {' | '.join(row)} |", flush=True)
            if number == 0:
                print("|---" * len(row) + "|")


if __name__ == "__main__":
    sys.exit(run_main("style_study", _run))
