"""Prints the accuracy tables of docs/results.md, and trains the models that they need."""

import argparse
from pathlib import Path

import adapted
import shipped

from sonar_synth_ros.errors import run_main

_ADAPTED = {"label-free": adapted.label_free, "labels": adapted.all_labels, "curve": adapted.curve}


def _run() -> None:
    parser = argparse.ArgumentParser("accuracy", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of real sets")
    parser.add_argument("--out", type=Path, default=Path("runs/accuracy"), help="keeps the models")
    parser.add_argument("--only", nargs="+", choices=("shipped", *_ADAPTED))
    parser.add_argument("--scenes", type=int, default=500, help="simulated ones, to score on")
    args = parser.parse_args()
    for table in args.only or ("shipped", *_ADAPTED):
        if table == "shipped":
            heading, *rows = shipped.rows(args.data, args.scenes)
        else:
            heading, *rows = _ADAPTED[table](args.data, args.out)
        lines = (f"| {' | '.join(row)} |" for row in (heading, ["---"] * len(heading), *rows))
        print(*lines, "", sep="\n", flush=True)


if __name__ == "__main__":
    raise SystemExit(run_main("accuracy", _run))
