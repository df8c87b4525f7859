"""Declares the flags of `sonar-synth train`, for each kind of model."""

import argparse
from pathlib import Path

from ..settings.options import DetectOptions, GeometryOptions
from .flags import add_label_flags, add_options, add_out, add_style_flags, add_target_flag, at_least

Parser = argparse.ArgumentParser


def add_run_flags(parser: Parser) -> None:
    """Adds the flags that every training run takes, in `train` and `adapt` alike."""
    add_out(parser, "the model's folder; run again to resume", required=True)
    text = "a shipped recipe, or a file; flags override it"
    parser.add_argument("--recipe", metavar="NAME|YAML", help=text)
    parser.add_argument("--steps", type=at_least(0), help="training steps")
    parser.add_argument("--batch", type=at_least(1), help="pictures in a step")
    parser.add_argument("--seed", type=at_least(0), help="(default: 0)")
    parser.add_argument("--workers", type=at_least(0), help="processes that make batches")
    text = "between checkpoints (default: 60)"
    parser.add_argument("--save-seconds", type=at_least(0), default=60, help=text)
    add_target_flag(parser)
    add_options(parser, DetectOptions, only=("device",))
    add_options(parser, GeometryOptions)


def _shared(parser: Parser, presets: str) -> None:
    add_run_flags(parser)
    parser.add_argument("--preset", help=f"the network: {presets}")


def _detector(parser: Parser) -> None:
    _shared(parser, "fast, accurate, paper, resnet18 or resnet50")
    parser.add_argument("--start-from", metavar="MODEL", help="fine-tune this model")
    add_style_flags(parser)
    text = "learn from this labelled folder instead"
    parser.add_argument("--data", action="append", metavar="DIR", help=text)
    add_label_flags(parser)


def _style(parser: Parser) -> None:
    _shared(parser, "light or paper")
    text = "unlabelled frames of a real sonar, and the name of their style"
    parser.add_argument("--frames", action="append", metavar="[NAME=]INPUT", help=text)
    parser.add_argument("--topic", help="the topic to read from a bag")
    text = "what it will style (default: sonar)"
    parser.add_argument("--sensor", choices=("sonar", "depth_camera"), help=text)
    text = "frames from your own simulator to learn to style (default: the built-in one's)"
    parser.add_argument("--content", type=Path, metavar="INPUT", help=text)


def _stylebank(parser: Parser) -> None:
    _style(parser)
    text = "add the styles to this model, and keep its own"
    parser.add_argument("--start-from", metavar="MODEL", help=text)


def _refiner(parser: Parser) -> None:
    _style(parser)
    parser.add_argument("--method", help="masked, cyclegan, cyclegan_reg or simgan")


_KINDS = {
    "detector": (_detector, "a Faster R-CNN, from simulation or labelled folders"),
    "stylebank": (_stylebank, "a StyleBankNet with one style for each --frames"),
    "refiner": (_refiner, "a GAN that gives simulated pings the look of --frames"),
}


def add_train_flags(parser: Parser) -> None:
    """Adds a subcommand with its flags for each kind of model, and stores the kind as `what`."""
    kinds = parser.add_subparsers(dest="what", required=True, metavar="KIND")
    for name, (add_flags, summary) in _KINDS.items():
        add_flags(kinds.add_parser(name, help=summary, description=f"Train {summary}."))
