"""Declares the flags of `sonar-synth evaluate`."""

import argparse
from pathlib import Path

from ..settings.options import DetectOptions, GeometryOptions
from .flags import add_label_flags, add_options, add_out, add_topic


def add_evaluate_flags(parser: argparse.ArgumentParser) -> None:
    """Adds the flags of `sonar-synth evaluate` to its parser."""
    parser.add_argument("data", type=Path, help="a labelled folder, a COCO file or a synthetic bag")
    add_topic(parser)
    add_out(parser, "write scores.json, precision_recall.png and worst_errors.png")
    add_label_flags(parser)
    text = (
        "score contacts whatever their names, against every label but `wall`, or those of --classes"
    )
    parser.add_argument("--any-class", action="store_true", help=text)
    text = "columns file and scene, for 95%% intervals"
    parser.add_argument("--scenes", type=Path, metavar="CSV", help=text)
    add_options(parser, GeometryOptions)
    add_options(parser, DetectOptions, only=("model", "min_score", "min_scores", "device"))
