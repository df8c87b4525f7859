"""One run of the benchmark: its settings, its clock and its table."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import SonarError
from .table import Row, Size, Table

Job = Callable[[], object]
USUAL_SIZE = Size(512, 256)
# The command, and then its peak memory. The kernel's own count would include its parent's.
_METERED = """
import atexit, sys
from sonar_synth_ros.cli import main
peak = lambda: open("/proc/self/status").read().partition("VmHWM:")[2].split()[0]
atexit.register(lambda: print(peak()))
sys.exit(main())
"""


def run_python(*words: object) -> tuple[float, str]:
    """Seconds in a process of its own, and what it printed."""
    start = time.perf_counter()
    done = subprocess.run([sys.executable, *map(str, words)], capture_output=True, text=True)
    if done.returncode:
        raise SonarError(f"a timed program failed: {done.stderr.strip()[-500:]}")
    return time.perf_counter() - start, done.stdout


def run_command(*words: object) -> tuple[float, float]:
    """Seconds and peak megabytes of `sonar-synth`."""
    seconds, printed = run_python("-c", _METERED, *words)
    return seconds, int(printed.split()[-1]) * 1024 / 1e6


@dataclass
class Bench:
    folder: Path
    """Empty at the start of each section."""
    sizes: Sequence[Size]
    rounds: int
    frames: int
    model: str
    yolo: Path | None
    table: Table = field(default_factory=Table)

    def milliseconds(self, jobs: Mapping[str, Job], turn: float = 0.25) -> dict[str, float]:
        """Medians. The jobs take turns of this many seconds, so a busy spell slows them alike."""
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
        """Times jobs in Python that each do `each` frames. Returns the baselines' milliseconds."""
        took = self.milliseconds({"ours": ours, **baselines}, turn)
        times = {name: took[name] / each for name in baselines}
        self.table.add(Row(feature, "Python", size, took["ours"] / each, times))
        return times

    def usual_length(self, size: Size) -> int:
        """Fewer of larger frames."""
        return max(1, round(self.frames * min(1, USUAL_SIZE.pixels / size.pixels) ** 0.75))

    def command(
        self,
        feature: str,
        size: Size | None,
        words: Callable[[int], Sequence[object]],
        baselines: Mapping[str, float],
        *,
        length: int | None = None,
        each: int = 1,
    ) -> None:
        """At the usual length and at ten times that. The difference leaves out start-up."""
        short = length or self.usual_length(size or USUAL_SIZE)
        (before, low), (after, high) = (run_command(*words(n)) for n in (short, 10 * short))
        took = 1000 * (after - before) / (9 * short * each)
        runs = {short * each: (before, low), 10 * short * each: (after, high)}
        self.table.add(Row(feature, "command", size, took, dict(baselines), runs=runs))
