"""Times `sonar-synth detect` on a bag beside the bare pipeline, and follows its memory."""

from __future__ import annotations

import argparse
import contextlib
import io
import itertools
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import psutil

from sonar_synth_ros import cli
from sonar_synth_ros.detect import Detector
from sonar_synth_ros.io.bags import new_bag
from sonar_synth_ros.io.definitions import PROJECTED
from sonar_synth_ros.io.messages import Outgoing, header_message, projected_message
from sonar_synth_ros.options import SimulatorNodeOptions
from sonar_synth_ros.sim.survey import survey
from sonar_synth_ros.sonar import Ping


def _write_bag(folder: Path, pings: Sequence[Ping], count: int, storage: str) -> Path:
    with new_bag(folder, storage) as write:
        for index, ping in zip(range(count), itertools.cycle(pings)):
            header = header_message(index * 10**8, "sonar")
            write(index * 10**8, Outgoing("ping", PROJECTED, projected_message(header, ping)))
    return folder


def _bare(pings: Sequence[Ping], count: int) -> float:
    """Seconds for the detector alone, on pings in memory and with no CFAR mask."""
    start, detector = time.perf_counter(), Detector(device="cpu")
    for _, ping in zip(range(count), itertools.cycle(pings)):
        detector(Ping(ping.image, ping.geometry))
    return time.perf_counter() - start


def _replay(bag: Path, flag: str) -> float:
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        start = time.perf_counter()
        assert not cli.main(["detect", str(bag), "--device", "cpu", flag, f"{folder}/out"])
        return time.perf_counter() - start


def _peak_megabytes(bag: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        program = Path(sys.executable).with_name("sonar-synth")
        command = [program, "detect", bag, "--device", "cpu", "--out", f"{folder}/out"]
        process, peak = psutil.Popen(command, stdout=subprocess.DEVNULL), 0
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.2)
        assert not process.returncode
    return peak / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bins", type=int, default=512)
    parser.add_argument("--beams", type=int, default=512)
    parser.add_argument("--storage", default="mcap")
    parser.add_argument("--pings", type=int, default=300)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--memory", type=int, nargs="*", default=[], metavar="PINGS")
    args = parser.parse_args()
    frames = survey(SimulatorNodeOptions(bins=args.bins, beams=args.beams))
    pings = [frame.ping for frame in itertools.islice(frames, 100)]
    print(f"{args.bins}x{args.beams} ProjectedSonarImage in {args.storage}, {os.cpu_count()} cores")
    with tempfile.TemporaryDirectory() as folder:
        bag = _write_bag(Path(folder, "bag"), pings, args.pings, args.storage)
        rounds = [
            (_bare(pings, args.pings), _replay(bag, "--jsonl"), _replay(bag, "--out"))
            for _ in range(args.rounds)
        ]
        for column, name in enumerate(("bare pipeline", "--jsonl", "--out") if rounds else ()):
            rate = statistics.median(args.pings / each[column] for each in rounds)
            share = statistics.median(each[0] / each[column] for each in rounds)
            print(f"  {name:14}{rate:6.1f} pings/s {share:5.0%}")
        for count in args.memory:
            shutil.rmtree(bag)
            _write_bag(bag, pings, count, args.storage)
            print(f"  {count} pings with --out: {_peak_megabytes(bag):.0f} MB at the peak")


if __name__ == "__main__":
    main()
