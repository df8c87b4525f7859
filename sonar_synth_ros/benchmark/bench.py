"""Holds the settings of a run of the benchmark, and times its jobs."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import SonarError
from .table import Row, Size, Table

Job = Callable[[], object]
USUAL_SIZE = Size(512, 256)
# This runs the command and prints its peak memory. `getrusage` would count the parent's too.
_METERED = """
import atexit, sys
from sonar_synth_ros.cli import main
peak = lambda: open("/proc/self/status").read().partition("VmHWM:")[2].split()[0]
atexit.register(lambda: print(peak()))
sys.exit(main())
"""


def run_python(*arguments: object) -> tuple[float, str]:
    """Runs Python in a new process, and returns the seconds that it took and what it printed.

    Raises `SonarError` if the process fails.
    """
    start = time.perf_counter()
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        raise SonarError(f"a timed program failed: {done.stderr.strip()[-500:]}")
    return time.perf_counter() - start, done.stdout


def run_command(*arguments: object) -> tuple[float, float]:
    """Runs `sonar-synth`, and returns the seconds that it took and its peak memory in megabytes."""
    seconds, printed = run_python("-c", _METERED, *arguments)
    return seconds, int(printed.split()[-1]) * 1024 / 1e6


@dataclass
class Bench:
    """The settings and table of one section of the benchmark, with methods that time its jobs."""

    folder: Path
    """A temporary folder, which is empty at the start of each section."""
    sizes: Sequence[Size]
    rounds: int
    """The number of turns that each job is timed for."""
    frames: int
    """The number of frames in a run at `USUAL_SIZE`."""
    model: str
    yolo: Path | None
    """The ONNX file of YOLO11n, if that peer is to be timed."""
    table: Table

    def milliseconds(self, jobs: Mapping[str, Job], turn: float = 0.25) -> dict[str, float]:
        """Returns each job's median time in milliseconds, by its name.

        The jobs take turns of `turn` seconds, so that other load on the machine slows them alike.
        """
        times: dict[str, list[float]] = {name: [] for name in jobs}
        for job in jobs.values():
            job()
        for _ in range(self.rounds):
            for name, job in jobs.items():
                time.sleep(turn / 4)  # Lets the last job's threads stop spinning.
                began = now = time.perf_counter()
                while now - began < turn:
                    job()
                    last, now = now, time.perf_counter()
                    times[name].append(now - last)
        return {name: 1000 * statistics.median(values) for name, values in times.items()}

    def compare(
        self,
        feature: str,
        size: Size | None,
        ours: Job,
        baselines: Mapping[str, Job],
        *,
        each: int = 1,
        turn: float = 0.25,
    ) -> dict[str, float]:
        """Times our job beside its baselines in this process, and adds a row to the table.

        Each job handles `each` frames, and runs in turns of `turn` seconds. Returns the baselines'
        milliseconds for one frame.
        """
        took = self.milliseconds({"ours": ours, **baselines}, turn)
        times = {name: took[name] / each for name in baselines}
        self.table.add(Row(feature, "Python", size, took["ours"] / each, times))
        return times

    def usual_length(self, size: Size) -> int:
        """Returns the number of frames in a run at this size, which is fewer for larger frames."""
        return max(1, round(self.frames * min(1, USUAL_SIZE.pixels / size.pixels) ** 0.75))

    def command(
        self,
        feature: str,
        size: Size | None,
        arguments: Callable[[int], Sequence[object]],
        baselines: Mapping[str, float],
        *,
        length: int | None = None,
        each: int = 1,
    ) -> None:
        """Times `sonar-synth` for one frame, and adds a row to the table.

        The command runs at `length`, by default the usual one, and at ten times that. The
        difference between the two leaves out start-up. `arguments` gives the command line for a
        length, each unit of which is `each` frames. `baselines` are in milliseconds for one frame.
        """
        short = length or self.usual_length(size or USUAL_SIZE)
        (before, low), (after, high) = (run_command(*arguments(n)) for n in (short, 10 * short))
        took = 1000 * (after - before) / (9 * short * each)
        runs = {short * each: (before, low), 10 * short * each: (after, high)}
        self.table.add(Row(feature, "command", size, took, dict(baselines), runs=runs))
