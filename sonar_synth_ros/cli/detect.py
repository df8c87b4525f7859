"""Implements `sonar-synth detect`."""

import sys
from argparse import Namespace
from contextlib import ExitStack

from tqdm import tqdm

from ..errors import SonarError
from ..outputs.folder import DETECTIONS_JSONL, OUTPUT_NAMES, all_outputs
from ..outputs.records import describe
from ..outputs.tables import jsonl_output
from ..pipeline import Pipeline
from ..recordings.formats import open_recording
from ..recordings.recording import Recording
from ..settings.options import TrackOptions
from ..sonar import Result
from ..sonar.geometry import unknown_positions
from ..sonar.result import Sink
from ..system.writing import check_new_folder, check_unused
from ..track import Tracker
from .flags import given

# Only this many unreadable frames are reported one by one.
_MAX_ERRORS = 20


def _print_notice(text: str) -> None:
    tqdm.write(f"sonar-synth: {text}", sys.stderr)


def _name_in_out(args: Namespace) -> str | None:
    """Returns the entry of the `--out` folder that `--jsonl` names or lies in, if there is one."""
    if not (args.out and args.jsonl.resolve().is_relative_to(args.out.resolve())):
        return None
    return next(iter(args.jsonl.resolve().relative_to(args.out.resolve()).parts), ".")


def _check_outputs(args: Namespace) -> None:
    """Raises `SonarError` if `--out` or `--jsonl` is in use already, or if the two clash."""
    if args.out:
        check_new_folder(args.out)
    if not args.jsonl:
        return
    check_unused(args.jsonl)
    if args.jsonl.is_dir():
        raise SonarError(f"{args.jsonl} is a folder, and --jsonl names a file")
    if _name_in_out(args) in {".", *OUTPUT_NAMES} - {DETECTIONS_JSONL}:
        raise SonarError(f"--out writes {args.jsonl} too: give --jsonl another name")


def _open_sinks(
    args: Namespace, stack: ExitStack, recording: Recording, tracker: Tracker
) -> list[Sink]:
    sinks, options = [], tracker.options
    if args.out:
        settings = f"model {options.model}, scores from {options.min_score:g}"
        sinks.append(stack.enter_context(all_outputs(args.out, recording, settings, tracker)))
    if args.jsonl and _name_in_out(args) != DETECTIONS_JSONL:
        sinks.append(stack.enter_context(jsonl_output(args.jsonl)))
    return sinks


class _Console:
    """A sink that prints each frame's detections, and the first few frames that cannot be read.

    The detections in a recording's frames are not printed if they are written to a file.
    """

    def __init__(self, args: Namespace) -> None:
        self._written = [str(path) for path in (args.jsonl, args.out) if path]
        # Standard output is left to a pipe that --jsonl names.
        self._stream = sys.stderr if args.jsonl and args.jsonl.is_fifo() else sys.stdout
        self._advised: set[str] = set()
        self._frames = self._detections = self.failures = 0

    def __call__(self, result: Result) -> None:
        frame, is_file = result.frame, isinstance(result.frame.name, str)
        name = frame.name if is_file else f"frame {frame.name}"
        if frame.ping is None:
            self.failures += 1
            if self.failures <= _MAX_ERRORS:
                _print_notice(f"error: {name}: {frame.error}")
            return
        if (advice := unknown_positions(frame.ping.geometry)) and advice not in self._advised:
            self._advised.add(advice)
            _print_notice(f"warning: {advice}")
        self._frames += 1
        self._detections += len(result.detections)
        if is_file or not self._written:
            tqdm.write(f"{name}: {describe(result.detections)}", self._stream)

    def print_summary(self) -> None:
        """Prints what was written, and how many frames were unreadable if not all were reported."""
        if self.failures > _MAX_ERRORS:
            _print_notice(f"error: {self.failures} frames in all were not read")
        if self._written:
            counts = f"{self._detections} detections in {self._frames} frames"
            print(f"{counts}; wrote {' and '.join(self._written)}", file=self._stream)


def run(args: Namespace) -> int:
    """Runs the pipeline over the input into its outputs. Returns 1 if any frame was unreadable."""
    options = TrackOptions(**given(args, TrackOptions))
    _check_outputs(args)
    recording = open_recording(args.input, options, args.topic)
    pipeline, console = Pipeline(options), _Console(args)
    if recording.other_topics:
        _print_notice(f"reading {recording.topic}; skipping {', '.join(recording.other_topics)}")
    with ExitStack() as stack:
        sinks: list[Sink] = [console, *_open_sinks(args, stack, recording, pipeline.tracker)]
        results = pipeline.run(recording.frames)
        for result in tqdm(results, total=recording.count, unit="frame", disable=None):
            for sink in sinks:
                sink(result)
    console.print_summary()
    return int(console.failures > 0)
