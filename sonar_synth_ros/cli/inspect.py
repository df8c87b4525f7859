"""Implements `sonar-synth inspect`."""

from argparse import Namespace
from pathlib import Path

from ..errors import SonarError
from ..outputs.inspection import describe_bag, describe_frames
from ..outputs.orientation import draw_orientation
from ..recordings.formats import open_recording
from ..settings.options import TrackOptions
from ..sonar.geometry import unknown_positions
from ..sonar.pictures import write_png
from ..system.writing import check_unused, free_name, staged
from .flags import given


def run(args: Namespace) -> None:
    """Prints what a recording holds, and writes a picture that shows how one frame is read."""
    options = TrackOptions(**given(args, TrackOptions))
    path = args.out or free_name(Path(), "inspect", ".png")
    if path.is_dir():
        path = free_name(path, "inspect", ".png")
    check_unused(path)
    # The topics come first, since they help most where none can be chosen.
    for line in describe_bag(args.input):
        print(line, flush=True)
    lines, shown = describe_frames(open_recording(args.input, options, args.topic))
    print(*lines, sep="\n")
    if shown is None or shown.ping is None:
        raise SonarError(f"no frame of {args.input} can be read")
    if advice := unknown_positions(shown.ping.geometry):
        print(advice)
    with staged(path, ".png") as unfinished:
        write_png(unfinished, draw_orientation(shown.ping))
    print(f"wrote {path}, which shows how frame {shown.name} is read")
