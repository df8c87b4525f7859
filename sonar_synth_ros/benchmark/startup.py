"""From a cold process to its first answer, beside a stated limit."""

from functools import partial

from . import live, samples
from .bench import USUAL_SIZE, Bench, run_command, run_python
from .table import Row

_HELP_LIMIT = {"the limit": 300.0}
_THREE_LINES = """
import numpy, sys
from sonar_synth_ros import Detector
Detector(model=sys.argv[2])(numpy.load(sys.argv[1])[0])
"""


def run(bench: Bench) -> None:
    array = samples.write_array(bench.folder / "a.npy", USUAL_SIZE)
    picture = samples.write_pictures(bench.folder / "png", USUAL_SIZE, 1) / "0.png"
    times = bench.milliseconds(
        {
            "help": partial(run_command, "--help"),
            "verb": partial(run_command, "adapt", "--help"),
            "command": partial(run_command, "detect", picture, "--model", bench.model),
            "Python": partial(run_python, "-c", _THREE_LINES, array, bench.model),
            "import torchvision": partial(run_python, "-c", "import torchvision"),
        }
    )
    torch = {"importing torchvision": times["import torchvision"]}
    bench.table.add(Row("--help", "command", None, times["help"], _HELP_LIMIT))
    bench.table.add(Row("adapt --help", "command", None, times["verb"], _HELP_LIMIT))
    for interface in ("Python", "command"):
        bench.table.add(Row("first detection", interface, None, times[interface], torch))
    live.first_detections(bench)
