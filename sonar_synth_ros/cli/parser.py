"""Builds the parser of `sonar-synth`, with its verbs and their flags."""

import argparse
import re
from pathlib import Path
from typing import Any

from ..settings.options import (
    DetectOptions,
    GeometryOptions,
    PlayOptions,
    SimulatorNodeOptions,
    StyleOptions,
    TrackOptions,
)
from ..system.names import unknown_name
from .adapt_flags import add_adapt_flags
from .bench_flags import add_bench_flags
from .evaluate_flags import add_evaluate_flags
from .flags import (
    BAG_OPTIONS,
    add_options,
    add_out,
    add_style_flags,
    add_target_flag,
    add_topic,
    at_least,
)
from .train_flags import add_train_flags

Parser = argparse.ArgumentParser
# A user might repeat these to name several things, so a second value is refused and not dropped.
_ONCE_ONLY = "--model", "--classes", "--min-scores", "--topic", "--style", "--sonar", "--start-from"


def _add_input(parser: Parser) -> None:
    kinds = "a ROS 1 or ROS 2 bag, a video, pictures, NumPy arrays, an .aris file or an Oculus log"
    parser.add_argument("input", type=Path, help=kinds)
    add_topic(parser)


def _demo(parser: Parser) -> None:
    add_out(parser, "where the animation goes (default: out)", default=Path("out"))
    parser.add_argument("--pings", type=at_least(1), default=100, help="(default: 100)")
    add_options(parser, DetectOptions, only=("model",))


def _detect(parser: Parser) -> None:
    _add_input(parser)
    parser.add_argument("--jsonl", type=Path, metavar="FILE", help="write one line for each frame")
    add_out(parser, "write a report, a video, a bag, and tables of detections and tracks")
    add_options(parser, TrackOptions)


def _inspect(parser: Parser) -> None:
    _add_input(parser)
    text = "the picture to write (default: the first free name of inspect.png, inspect-2.png...)"
    parser.add_argument("--out", type=Path, metavar="FILE", help=text)
    pose_options = "pose", "world_frame", "vehicle_frame", "odometry_topic", "fix_topic", "mounting"
    add_options(parser, GeometryOptions)
    add_options(parser, TrackOptions, only=pose_options)


def _simulate(parser: Parser) -> None:
    output = parser.add_mutually_exclusive_group(required=True)
    output.add_argument("--out", type=Path, metavar="DIR", help="write a COCO data set")
    output.add_argument("--bag", type=Path, metavar="DIR", help="write a survey as a ROS 2 bag")
    parser.add_argument("--count", type=at_least(1), default=100, help="pings (default: 100)")
    parser.add_argument("--seed", type=at_least(0), default=0, help="(default: 0)")
    parser.add_argument("--config", type=Path, metavar="YAML", help="simulation settings")
    add_target_flag(parser)
    add_style_flags(parser)
    add_options(parser, GeometryOptions, only=("fov", "range_min"))
    parser.add_argument("--beams", type=int, help="number of beams")
    parser.add_argument("--bins", type=int, help="number of range bins")
    layouts = "polar", "fan"
    parser.add_argument("--layout", choices=layouts, default="polar", help="(default: polar)")
    bag = parser.add_argument_group("with --bag")
    add_options(bag, SimulatorNodeOptions, only=set(BAG_OPTIONS) - {"message"})
    text = "the pings' type: ProjectedSonarImage with an Image beside it, or the Image alone"
    bag.add_argument(
        "--message", choices=("projected", "image"), help=f"{text} (default: projected)"
    )
    parser.epilog = "In a data set, what is not given about the sonar is drawn for every ping."


def _stylize(parser: Parser) -> None:
    _add_input(parser)
    add_out(parser, "where the styled pictures go", required=True)
    add_options(parser, StyleOptions)


def _export(parser: Parser) -> None:
    add_options(parser, DetectOptions, only=("model",))
    text = "the ONNX file to write (default: the model's name, with .onnx)"
    parser.add_argument("--out", type=Path, metavar="FILE", help=text)


def _play(parser: Parser) -> None:
    _add_input(parser)
    add_options(parser, PlayOptions, only=("rate", "loop", "wait", "network"))
    parser.add_argument("--sonar", help="a preset's name or YAML file, for its topic")
    text = "print the topic that the pings would be on"
    parser.add_argument("--print-topic", action="store_true", help=text)


_VERBS = {
    "demo": (_demo, "fly a simulated sonar past targets, and detect them"),
    "detect": (_detect, "find targets in a recording, or in pictures"),
    "inspect": (_inspect, "show what a recording holds, and how its pings are read"),
    "simulate": (_simulate, "write a synthetic COCO data set with masks, or a survey as a bag"),
    "stylize": (_stylize, "give sonar or depth frames a real sonar's look"),
    "train": (add_train_flags, "train a detector or a style"),
    "adapt": (add_adapt_flags, "make a detector for your objects and your sonar"),
    "evaluate": (add_evaluate_flags, "score a model on labelled frames"),
    "export": (_export, "write a detector as fixed-shape ONNX, checked against torch"),
    "play": (_play, "publish a recording to ROS 2, with /clock"),
    "bench": (add_bench_flags, "time the package beside its peers"),
}


class _Once(argparse.Action):
    """Stores a flag's value. It refuses a second, different one, since both may be meant."""

    def __call__(self, parser: Parser, namespace: Any, value: Any, flag: str | None = None) -> None:
        if getattr(namespace, self.dest) not in (None, value):
            parser.error(f"{flag} is given twice, and takes one value")
        setattr(namespace, self.dest, value)


class _Version(argparse.Action):
    def __call__(self, parser: Parser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version  # It is slow to import.

        print(parser.prog, version("sonar_synth_ros"))
        parser.exit()


class _Verb(Parser):
    """The parser of one verb.

    It refuses an unknown flag itself, since only it knows which flag may have been meant.
    """

    def __init__(self, *args: Any, **settings: Any) -> None:
        super().__init__(*args, **settings)
        # Otherwise a list that starts with a minus, such as -33.9,151.2, is taken for a flag.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def add_argument(self, *flags: str, **settings: Any) -> argparse.Action:
        if flags[0] in _ONCE_ONLY:
            settings.setdefault("action", _Once)
        return super().add_argument(*flags, **settings)

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        parsed, rest = super().parse_known_args(args, namespace)
        for word in (word for word in rest if word.startswith("--")):
            self.error(unknown_name("flag", word.partition("=")[0], self._option_string_actions))
        return parsed, rest


def build_parser() -> Parser:
    """Returns the command's parser, which stores the chosen verb's name as `verb`."""
    parser = Parser("sonar-synth", description="Detection in multibeam imaging sonar.")
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    verbs = parser.add_subparsers(dest="verb", required=True, metavar="VERB", parser_class=_Verb)
    for name, (add_flags, summary) in _VERBS.items():
        add_flags(verbs.add_parser(name, help=summary, description=summary))
    return parser
