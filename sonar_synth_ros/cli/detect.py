"""`sonar-synth detect`."""

from __future__ import annotations

import sys
from argparse import Namespace
from contextlib import ExitStack

from tqdm import tqdm

from ..detect import Detector
from ..io.files import check_unused
from ..io.frames import Frame, Recording, open_recording
from ..io.outputs import Finding, Sink, all_outputs, jsonl_output
from ..io.records import describe
from ..options import DetectOptions
from ..sonar.geometry import missing_settings
from .flags import given


def _say(text: str) -> None:
    tqdm.write(f"sonar-synth: {text}", sys.stderr)


def _find(detector: Detector, index: int, frame: Frame) -> Finding:
    if frame.ping is None:
        return Finding(index, frame)
    result = detector(frame.ping)
    return Finding(index, frame, result.detections, lambda: result.mask)


def _open_sinks(
    args: Namespace, stack: ExitStack, recording: Recording, options: DetectOptions
) -> list[Sink]:
    sinks = []
    if args.out:
        settings = f"model {options.model}, scores from {options.min_score:g}"
        sinks.append(stack.enter_context(all_outputs(args.out, recording, settings)))
    if args.jsonl and args.jsonl != (args.out and args.out / "detections.jsonl"):
        sinks.append(stack.enter_context(jsonl_output(args.jsonl)))
    return sinks


def run(args: Namespace) -> int:
    options = DetectOptions(**given(args, DetectOptions))
    for path in filter(None, (args.jsonl, args.out)):
        check_unused(path)
    recording = open_recording(args.input, options, args.topic)
    detector = Detector(options)
    if recording.other_topics:
        _say(f"reading {recording.topic}; skipping {', '.join(recording.other_topics)}")
    # Standard output is left to a pipe that --jsonl names.
    report = sys.stderr if args.jsonl and args.jsonl.is_fifo() else sys.stdout

    count = failures = objects = 0
    with ExitStack() as stack:
        sinks = _open_sinks(args, stack, recording, options)
        for frame in tqdm(recording.frames, total=recording.count, unit="frame", disable=None):
            found = _find(detector, count, frame)
            name = frame.name if isinstance(frame.name, str) else f"frame {frame.name}"
            if frame.ping is None:
                _say(f"error: {name}: {frame.error}")
                failures += 1
            elif count == failures and (missing := missing_settings(frame.ping.geometry)):
                flags = {"fov": "--fov", "range_min": "--range"}
                wanted = " and ".join(flags[name] for name in missing if name in flags)
                _say(f"warning: positions are unknown: give {wanted}")
            if frame.ping and (isinstance(frame.name, str) or not sinks):
                tqdm.write(f"{name}: {describe(found.detections)}", report)
            for sink in sinks:
                sink(found)
            count, objects = count + 1, objects + len(found.detections)
    if written := " and ".join(str(path) for path in (args.jsonl, args.out) if path):
        print(f"{objects} detections in {count} frames; wrote {written}", file=report)
    return int(failures > 0)
