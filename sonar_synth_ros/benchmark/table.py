"""The benchmark's results, and what they say of its two rules."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

# Timing noise, and what a frame loses by leaving the processor's cache.
_SLACK = 1.25
# Two timings of one job differ by as much.
_LEVEL = 1.05


class Size(NamedTuple):
    bins: int
    beams: int

    @property
    def pixels(self) -> int:
        return self.bins * self.beams

    def __str__(self) -> str:
        return f"{self.bins}x{self.beams}"


@dataclass(frozen=True)
class Row:
    feature: str
    interface: str
    size: Size | None
    ms: float
    """For one frame."""
    baselines: dict[str, float]
    floor_ms: float | None = None
    """Of something that does only a part of the job, so is no baseline."""
    runs: dict[int, tuple[float, float]] = field(default_factory=dict)
    """By its number of frames, a command's seconds and peak megabytes."""
    note: str = ""

    @property
    def name(self) -> str:
        return ", ".join(map(str, filter(None, (self.feature, self.interface, self.size))))

    def __str__(self) -> str:
        parts = [f"{ms / self.ms:.2f}x {name} ({ms:.3g})" for name, ms in self.baselines.items()]
        parts += [f"floor {self.floor_ms:.3g}"] if self.floor_ms else []
        parts += [f"{n} frames: {s:.1f} s, {mb:.0f} MB" for n, (s, mb) in self.runs.items()]
        return f"  {self.name:<52}{self.ms:9.3f} ms  {'; '.join(filter(None, [*parts, self.note]))}"


class Table:
    def __init__(self) -> None:
        self.rows: list[Row] = []

    def add(self, row: Row) -> None:
        self.rows.append(row)
        print(row, flush=True)

    def slower(self) -> Iterator[str]:
        for row in self.rows:
            for name, ms in row.baselines.items():
                if row.ms > _LEVEL * ms:
                    yield f"{row.name}: {ms / row.ms:.2f}x {name}"

    def steeper(self) -> Iterator[str]:
        """Where cost outgrows pixels between a feature's two largest sizes, or outgrows frames."""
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
                if most / least > _SLACK * (more := large.pixels / small.pixels):
                    yield f"{', '.join(names)}: {most / least:.1f}x for {more:.1f}x the pixels"

    def verdicts(self) -> Iterator[str]:
        rules = {"Slower than a baseline": self.slower(), "Grows faster": self.steeper()}
        for title, found in ((title, list(lines)) for title, lines in rules.items()):
            yield f"{title}: {len(found)} of {len(self.rows)} rows"
            yield from (f"  {line}" for line in found)
