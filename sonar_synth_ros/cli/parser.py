"""The verbs and their flags."""

from __future__ import annotations

import argparse
from pathlib import Path

from ..options import DetectOptions, GeometryOptions, StyleOptions
from .flags import add_label_flags, add_options, add_out, add_style_flags, add_target_flag, at_least
from .train_flags import add_train_flags

Parser = argparse.ArgumentParser


def _demo(parser: Parser) -> None:
    add_out(parser, "where the animation goes (default: out)", default=Path("out"))
    parser.add_argument("--pings", type=at_least(1), default=100, help="(default: 100)")
    add_options(parser, DetectOptions, only=("model",))


def _detect(parser: Parser) -> None:
    parser.add_argument("input", type=Path, help="a picture, or a folder of them")
    parser.add_argument("--jsonl", type=Path, metavar="FILE", help="write one line for each frame")
    add_out(parser, "write overlays, CFAR masks and detections.jsonl")
    add_options(parser, DetectOptions)


def _simulate(parser: Parser) -> None:
    add_out(parser, "the data set's folder", required=True)
    parser.add_argument("--count", type=at_least(1), default=100, help="pings (default: 100)")
    parser.add_argument("--seed", type=at_least(0), default=0, help="(default: 0)")
    parser.add_argument("--config", type=Path, metavar="YAML", help="simulation settings")
    add_target_flag(parser)
    add_style_flags(parser)
    add_options(parser, GeometryOptions, only=("fov", "range_min"))
    parser.add_argument("--beams", type=int, help="number of beams")
    parser.add_argument("--bins", type=int, help="number of range bins")
    parser.add_argument(
        "--layout", choices=("polar", "fan"), default="polar", help="(default: polar)"
    )
    parser.epilog = "What is not given about the sonar is drawn afresh for every ping."


def _stylize(parser: Parser) -> None:
    parser.add_argument("input", type=Path, help="a picture, or a folder of them")
    add_out(parser, "where the styled pictures go", required=True)
    parser.add_argument("--topic", help="the topic to read from a bag")
    add_options(parser, StyleOptions)


def _evaluate(parser: Parser) -> None:
    parser.add_argument("data", type=Path, help="a labelled folder, or a COCO file")
    add_out(parser, "write scores.json, precision_recall.png and worst_errors.png")
    add_label_flags(parser)
    parser.add_argument(
        "--scenes", type=Path, metavar="CSV", help="columns file and scene, for 95%% intervals"
    )
    geometry = [option.name for option in GeometryOptions.declared()]
    add_options(parser, DetectOptions, only=(*geometry, "model", "min_score", "device"))


def _bench(parser: Parser) -> None:
    parser.add_argument("--cores", type=at_least(1), default=2, help="(default: 2)")
    parser.add_argument("--rounds", type=at_least(1), default=5, help="(default: 5)")
    parser.add_argument(
        "--yolo", type=Path, metavar="ONNX", help="YOLO11n at 640x320; `make bench` exports it"
    )
    add_options(parser, DetectOptions, only=("model",))


_VERBS = {
    "demo": (_demo, "fly a simulated sonar past targets, and detect them"),
    "detect": (_detect, "find targets in sonar pictures"),
    "simulate": (_simulate, "write a synthetic COCO data set with masks"),
    "stylize": (_stylize, "give sonar or depth frames a real sonar's look"),
    "train": (add_train_flags, "train a detector or a style"),
    "evaluate": (_evaluate, "score a model on labelled frames"),
    "bench": (_bench, "time the package beside its peers"),
}


def build_parser() -> Parser:
    parser = Parser("sonar-synth", description="Detection in multibeam imaging sonar.")
    verbs = parser.add_subparsers(dest="verb", required=True, metavar="VERB")
    for name, (add_flags, summary) in _VERBS.items():
        add_flags(verbs.add_parser(name, help=summary, description=summary))
    return parser
