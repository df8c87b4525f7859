"""Implements the `sonar-synth` command.

A verb's module is imported only when the verb runs. Flags are declared in other modules than their
verb's `run`, so that `--help` imports no heavy library.
"""

import importlib
from collections.abc import Sequence

from ..errors import run_main
from ..system.parallel import keep_freed_memory
from .parser import build_parser


def main(argv: Sequence[str] | None = None) -> int:
    """Runs the command with these arguments, or the process's own, and returns its exit status."""
    args = build_parser().parse_args(argv)
    if args.verb != "bench":  # It times Python as a user's own program would run it.
        keep_freed_memory()
    return run_main(
        "sonar-synth", lambda: importlib.import_module(f".{args.verb}", __name__).run(args)
    )
