"""Times `sonar-synth train` for each picture that it learns from, with the making of pictures."""

from functools import partial

from . import samples
from .bench import USUAL_SIZE, Bench

# For each kind of model: its recipe, and the steps of a run for each hundred of `--frames`.
_RUNS = {
    "refiner": ("pings: 8", 3),
    "stylebank": ("pings: 8", 3),
    "detector": ("test_scenes: 0\nfinishing_share: 0", 12),
}
_BATCH = 8


def _words(bench: Bench, kind: str, steps: int) -> list[object]:
    (recipe := bench.folder / "recipe.yaml").write_text(_RUNS[kind][0])
    words = ["train", kind, "--recipe", recipe, "--steps", steps, "--batch", _BATCH]
    if kind != "detector":
        words += ["--frames", samples.write_array(bench.folder / "frames.npy", USUAL_SIZE)]
    return [*words, "--device", "cpu", "--out", bench.folder / f"{kind}{steps}"]


def run(bench: Bench) -> None:
    for kind, (_, steps) in _RUNS.items():
        words, length = partial(_words, bench, kind), max(1, steps * bench.frames // 100)
        bench.command(f"train {kind}", None, words, {}, length=length, each=_BATCH)
