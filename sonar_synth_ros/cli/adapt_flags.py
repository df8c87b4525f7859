"""Declares the flags of `sonar-synth adapt`."""

import argparse

from .flags import add_label_flags, add_topic
from .train_flags import add_run_flags


def add_adapt_flags(parser: argparse.ArgumentParser) -> None:
    """Adds the flags of `sonar-synth adapt` to its parser."""
    text = "unlabelled frames of your sonar: a bag, log, video or folder; repeat for more"
    parser.add_argument("--recording", action="append", metavar="INPUT", help=text)
    add_topic(parser)
    add_run_flags(parser)
    parser.add_argument("--start-from", metavar="MODEL", help="(default: fast)")
    parser.add_argument("--preview", action="store_true", help="stop after the preview sheet")
    text = "also learn from this labelled folder"
    parser.add_argument("--labels", action="append", metavar="DIR", help=text)
    add_label_flags(parser)
