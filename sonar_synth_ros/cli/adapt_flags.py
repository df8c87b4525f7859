"""The flags of `sonar-synth adapt`."""

from __future__ import annotations

import argparse

from .flags import add_out


def add_adapt_flags(parser: argparse.ArgumentParser) -> None:
    add_out(parser, "the model's folder; run again to resume", required=True)
