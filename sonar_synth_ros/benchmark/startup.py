"""Times start-up, from a new process to its first output, beside a stated limit or baseline."""

from functools import partial

from . import live, samples
from .bench import USUAL_SIZE, Bench, Job, run_command, run_python
from .table import Row

# The limit on the time of `--help`, in milliseconds.
_HELP_LIMIT = {"the limit": 300.0}
_FIRST_DETECTION = """
import numpy, sys
from sonar_synth_ros import Detector
Detector(model=sys.argv[2])(numpy.load(sys.argv[1])[0])
"""


def run(bench: Bench) -> None:
    """Times `--help`, and the first detection from Python, the command and the node."""
    array = samples.write_array(bench.folder / "a.npy", USUAL_SIZE)
    picture = samples.write_pictures(bench.folder / "png", USUAL_SIZE, 1) / "0.png"
    jobs: dict[str, Job] = {
        "help": partial(run_command, "--help"),
        "verb": partial(run_command, "adapt", "--help"),
        "command": partial(run_command, "detect", picture, "--model", bench.model),
        "Python": partial(run_python, "-c", _FIRST_DETECTION, array, bench.model),
        "import torchvision": partial(run_python, "-c", "import torchvision"),
    }
    times = bench.milliseconds(jobs)
    torch = {"importing torchvision": times["import torchvision"]}
    bench.table.add(Row("--help", "command", None, times["help"], _HELP_LIMIT))
    bench.table.add(Row("adapt --help", "command", None, times["verb"], _HELP_LIMIT))
    for interface in ("Python", "command"):
        bench.table.add(Row("first detection", interface, None, times[interface], torch))
    live.first_detections(bench)
