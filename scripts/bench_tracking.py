"""Counts false contacts and lost targets on simulated surveys, with tracking and without."""

import argparse
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from track_scores import score_tracking

from sonar_synth_ros.detect import Model
from sonar_synth_ros.pipeline import Pipeline
from sonar_synth_ros.settings.options import SimulatorNodeOptions, TrackOptions
from sonar_synth_ros.sonar import OBJECT
from sonar_synth_ros.system.parallel import cores


def _survey(args: argparse.Namespace, seed: int) -> list[Counter[str]]:
    """Returns the counts of one simulated survey, for each case of poses and evidence."""
    named = ",".join(name for name in Model.load(args.model).classes if name != OBJECT)
    classes = args.targets or named
    flown = SimulatorNodeOptions(seed=seed, pings=args.pings, beams=256, bins=384, targets=classes)
    options = TrackOptions(model=args.model, classes=classes, threads=1, device="cpu")
    cases = (options.changed(pose=pose, track_evidence=each) for pose, each in _cases(args))
    return [score_tracking(Pipeline(each), flown) for each in cases]


def _cases(args: argparse.Namespace) -> list[tuple[str, float]]:
    return [(pose, each) for pose in ("tf", "none") for each in args.evidence]


def _cut(before: int, after: int) -> str:
    return f"{before} to {after}" + (f" ({before / after:.1f}x)" if after else "")


def main() -> None:
    """Scores the surveys on every core, and prints the totals for each case."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="fast")
    parser.add_argument(
        "--targets", help="the classes to place and report (default: all but object)"
    )
    parser.add_argument("--first-seed", type=int, default=1000, help="those below 100 tuned it")
    parser.add_argument("--surveys", type=int, default=14)
    parser.add_argument("--pings", type=int, default=300)
    parser.add_argument("--evidence", type=float, nargs="+", default=[TrackOptions.track_evidence])
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.surveys)
    with ProcessPoolExecutor(cores()) as pool:
        surveys = list(pool.map(partial(_survey, args), seeds))
    print(f"{args.surveys} surveys of {args.pings} pings, at 10 Hz and 1 m/s")
    for (pose, evidence), parts in zip(_cases(args), zip(*surveys, strict=True), strict=True):
        n = sum(parts, Counter[str]())
        false, true = n["false detections"], n["true detections"]
        print(
            f"{'With' if pose == 'tf' else 'Without'} poses, track_evidence {evidence:g}\n"
            f"  false detections, to false tracks: {_cut(false, n['false tracks'])}\n"
            f"  false detections, to those with an id: "
            f"{_cut(false, n['false detections with an id'])}\n"
            f"  false objects, to those confirmed: {_cut(n['false objects'], n['false tracks'])}\n"
            f"  true detections with an id: {n['true detections with an id'] / max(true, 1):.0%}\n"
            f"  targets: {n['targets']}; detected in some ping: {n['detected']}; of those, lost: "
            f"{n['lost']} ({n['lost'] / max(n['detected'], 1):.1%})\n"
            f"  lost targets that were confirmed as another class: {n['misnamed']}\n"
            f"  second ids for one target: {n['second ids']}"
        )


if __name__ == "__main__":
    main()
