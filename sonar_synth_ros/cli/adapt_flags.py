"""The flags of `sonar-synth adapt`."""

import argparse

from .flags import add_label_flags, add_topic
from .train_flags import add_run_flags


def add_adapt_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--recording",
        action="append",
        metavar="INPUT",
        help="unlabelled frames of your sonar: a bag, log, video or folder; repeat for more",
    )
    add_topic(parser)
    add_run_flags(parser)
    parser.add_argument("--start-from", metavar="MODEL", help="(default: fast)")
    parser.add_argument("--preview", action="store_true", help="stop after the preview sheet")
    parser.add_argument(
        "--labels", action="append", metavar="DIR", help="also learn from this labelled folder"
    )
    add_label_flags(parser)
