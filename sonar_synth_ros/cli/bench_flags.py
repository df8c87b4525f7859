"""Declares the flags of `sonar-synth bench`."""

import argparse
from pathlib import Path

from ..settings.options import DetectOptions
from .flags import add_options, at_least

# Each section is a module of the package `benchmark`, with a function `run`.
SECTIONS = (
    "startup", "decoding", "bags", "imaging", "detection", "live", "report", "styles",
    "simulation", "scoring", "training", "gpu",
)  # fmt: skip
_SIZES = "256x96", "512x256", "1024x512", "4000x1024"


def _size(text: str) -> tuple[int, int]:
    bins, _, beams = text.lower().partition("x")
    if not (bins.isdecimal() and beams.isdecimal()) or int(bins) % 4 or int(beams) % 4:
        raise argparse.ArgumentTypeError(f"{text!r} is not BINSxBEAMS, in multiples of 4")
    return int(bins), int(beams)


def add_bench_flags(parser: argparse.ArgumentParser) -> None:
    """Adds the flags of `sonar-synth bench` to its parser."""
    add = parser.add_argument
    add("--only", nargs="+", choices=SECTIONS, metavar="PART", help=", ".join(SECTIONS))
    text, sizes = f"(default: {' '.join(_SIZES)})", list(map(_size, _SIZES))
    add("--sizes", nargs="+", type=_size, default=sizes, metavar="BINSxBEAMS", help=text)
    add("--frames", type=at_least(1), default=100, help="a usual run's length (default: 100)")
    add("--cores", type=at_least(1), default=2, help="(default: 2)")
    add("--rounds", type=at_least(1), default=3, help="(default: 3)")
    add("--yolo", type=Path, metavar="ONNX", help="YOLO11n at 640x320; `make bench` exports it")
    add("--gpu", action="store_true", help="time only what runs on the GPU")
    add_options(parser, DetectOptions, only=("model",))
