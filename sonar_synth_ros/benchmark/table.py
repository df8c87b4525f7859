"""Collects the benchmark's results, and checks them against its two rules.

No feature may be slower than its baseline, and no cost may grow faster than the input does.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

# Time may grow this many times faster than pixels. That allows for timing noise, and for a frame
# that no longer fits the processor's cache.
_GROWTH_TOLERANCE = 1.25
# A row is slower than a baseline only beyond this ratio, by which two timings of one job differ.
_SPEED_TOLERANCE = 1.05


class Size(NamedTuple):
    """The size of a ping, in range bins and beams."""

    bins: int
    beams: int

    @property
    def pixels(self) -> int:
        """The number of pixels in a ping of this size."""
        return self.bins * self.beams

    def __str__(self) -> str:
        return f"{self.bins}x{self.beams}"


@dataclass(frozen=True)
class Row:
    """The timing of one feature through one interface (Python, command or node), at one size."""

    feature: str
    interface: str
    size: Size | None
    ms: float
    """The time for one frame, in milliseconds."""
    baselines: dict[str, float]
    """Each baseline's time for one frame in milliseconds, by its name."""
    floor_ms: float | None = None
    """The milliseconds of something that does only a part of the job, and so is not a baseline."""
    runs: dict[int, tuple[float, float]] = field(default_factory=dict)
    """The seconds and peak megabytes of each run of a command, by its number of frames."""
    note: str = ""

    @property
    def name(self) -> str:
        """The row's feature, interface and size, as they are printed."""
        return ", ".join(map(str, filter(None, (self.feature, self.interface, self.size))))

    def __str__(self) -> str:
        parts = [f"{ms / self.ms:.2f}x {name} ({ms:.3g})" for name, ms in self.baselines.items()]
        parts += [f"floor {self.floor_ms:.3g}"] if self.floor_ms else []
        parts += [f"{n} frames: {s:.1f} s, {mb:.0f} MB" for n, (s, mb) in self.runs.items()]
        return f"  {self.name:<52}{self.ms:9.3f} ms  {'; '.join(filter(None, [*parts, self.note]))}"


class Table:
    """The rows of a run of the benchmark."""

    def __init__(self) -> None:
        self.rows: list[Row] = []

    def add(self, row: Row) -> None:
        """Keeps a row, and prints it at once."""
        self.rows.append(row)
        print(row, flush=True)

    def slower(self) -> Iterator[str]:
        """Yields a line for each baseline that a row is slower than."""
        for row in self.rows:
            for name, ms in row.baselines.items():
                if row.ms > _SPEED_TOLERANCE * ms:
                    yield f"{row.name}: {ms / row.ms:.2f}x {name}"

    def superlinear(self) -> Iterator[str]:
        """Yields a line for each cost that grows faster than its input.

        Time is compared with pixels between a feature's two largest sizes. A command's time and
        memory are compared with its number of frames.
        """
        sized: dict[tuple[str, str], list[tuple[Size, float]]] = {}
        for row in self.rows:
            if row.size:
                sized.setdefault((row.feature, row.interface), []).append((row.size, row.ms))
            for (few, before), (many, after) in itertools.pairwise(row.runs.items()):
                if (growth := max(after[0] / before[0], after[1] / before[1])) > many / few:
                    yield f"{row.name}: {growth:.1f}x for {many / few:.0f}x the frames"
        for names, found in sized.items():
            found.sort(key=lambda pair: pair[0].pixels)
            for (small, least), (large, most) in itertools.pairwise(found[-2:]):
                if most / least > _GROWTH_TOLERANCE * (more := large.pixels / small.pixels):
                    yield f"{', '.join(names)}: {most / least:.1f}x for {more:.1f}x the pixels"

    def summary(self) -> Iterator[str]:
        """Yields the summary's lines: for each rule, a count and then the rows that break it."""
        rules = {"Slower than a baseline": [*self.slower()], "Grows faster": [*self.superlinear()]}
        for title, found in rules.items():
            yield f"{title}: {len(found)} of {len(self.rows)} rows"
            yield from (f"  {line}" for line in found)
