"""Holds the ROS 2 nodes.

An entry point imports its node only when it runs, so that a missing library is reported in one
clear line.
"""

import importlib
from functools import partial

from ..errors import run_main


def _run(module: str) -> int:
    """Runs the node in this module of the package, and returns the process's exit status."""
    return run_main(
        f"{module}_node", lambda: importlib.import_module(f".{module}", __name__).main()
    )


# These are the entry points of the programs that setup.py installs.
detector_main = partial(_run, "detector")
style_main = partial(_run, "style")
simulator_main = partial(_run, "simulator")
holoocean_main = partial(_run, "holoocean")
