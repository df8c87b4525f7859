"""`sonar-synth detect`."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections import Counter
from contextlib import ExitStack

from ..detect import Detector
from ..errors import SonarError
from ..io.files import check_unused
from ..io.overlay import draw_overlay
from ..io.pictures import list_pictures, read_picture, write_png
from ..io.records import describe, json_line
from ..options import DetectOptions
from .flags import given


def run(args: Namespace) -> int:
    pictures = list_pictures(args.input)
    detector = Detector(**given(args, DetectOptions))
    for path in filter(None, (args.jsonl, args.out)):
        check_unused(path)
    logs = {args.jsonl, args.out and args.out / "detections.jsonl"} - {None}
    folders = [args.out / "overlays", args.out / "masks"] if args.out else []
    for folder in (*folders, *(log.parent for log in logs)):
        folder.mkdir(parents=True, exist_ok=True)

    stems, failures = Counter(picture.stem for picture in pictures), 0
    with ExitStack() as stack:
        files = [stack.enter_context(log.open("w", buffering=1)) for log in logs]
        for picture in pictures:
            try:
                result = detector(read_picture(picture))
            except (SonarError, OSError) as error:
                cause = str(error).removeprefix(f"{picture}: ")
                print(f"sonar-synth: error: {picture}: {cause}", file=sys.stderr)
                line, failures = json_line(picture.name, [], cause), failures + 1
            else:
                print(f"{picture.name}: {describe(result.detections)}")
                line = json_line(picture.name, result.detections)
                if folders:
                    name = f"{picture.stem if stems[picture.stem] == 1 else picture.name}.png"
                    write_png(folders[0] / name, draw_overlay(result.ping, result.detections))
                    write_png(folders[1] / name, result.mask)
            for file in files:
                file.write(line)
    return int(failures > 0)
