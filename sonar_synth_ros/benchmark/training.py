"""Times `sonar-synth train` for each picture that it learns from, including making the picture."""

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


def _arguments(bench: Bench, kind: str, steps: int) -> list[object]:
    (recipe := bench.folder / "recipe.yaml").write_text(_RUNS[kind][0])
    arguments = ["train", kind, "--recipe", recipe, "--steps", steps, "--batch", _BATCH]
    if kind != "detector":
        arguments += ["--frames", samples.write_array(bench.folder / "frames.npy", USUAL_SIZE)]
    return [*arguments, "--device", "cpu", "--out", bench.folder / f"{kind}{steps}"]


def run(bench: Bench) -> None:
    """Times the training of a refiner, a StyleBank and a detector on the CPU."""
    for kind, (_, steps) in _RUNS.items():
        arguments, length = partial(_arguments, bench, kind), max(1, steps * bench.frames // 100)
        bench.command(f"train {kind}", None, arguments, {}, length=length, each=_BATCH)
