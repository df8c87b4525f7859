"""`sonar-synth inspect`."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from ..errors import SonarError
from ..io.files import check_unused, free_name, staged
from ..io.frames import open_recording
from ..io.inspection import describe_bag, describe_frames
from ..io.orientation import draw_orientation
from ..io.pictures import write_png
from ..options import TrackOptions
from ..sonar import Geometry
from ..sonar.geometry import UNKNOWN_LAYOUT, missing_settings
from .flags import given

_FLAGS = {"fov": "--fov", "range_min": "--range"}


def unknown_positions(geometry: Geometry) -> str | None:
    """Returns a message that names the flags needed for positions, or None if none is missing."""
    missing = missing_settings(geometry)
    if missing == ["layout"]:
        return f"positions are unknown: {UNKNOWN_LAYOUT}"
    flags = " and ".join(_FLAGS[each] for each in missing if each in _FLAGS)
    return f"positions are unknown: give {flags}" if missing else None


def run(args: Namespace) -> None:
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
