"""Implements `sonar-synth stylize`."""

import sys
from argparse import Namespace

from tqdm import tqdm

from ..errors import SonarError
from ..recordings.formats import read_frames
from ..settings.options import StyleOptions
from ..sonar.pictures import write_png
from ..style import Stylist
from ..system.writing import new_folder
from .flags import given


def run(args: Namespace) -> int:
    """Writes each frame of the input as a styled PNG. Returns 1 if any frame failed, or else 0."""
    options = StyleOptions(**given(args, StyleOptions))
    frames = read_frames(args.input, options, args.topic)
    stylist = Stylist(options.style, options.device)
    new_folder(args.out)
    written = failures = 0
    for frame in tqdm(frames, unit="frame", disable=None):
        try:
            if frame.ping is None:
                raise SonarError(frame.error)
            write_png(args.out / f"{frame.stem}.png", stylist(frame.ping).image)
            written += 1
        except SonarError as error:
            tqdm.write(f"sonar-synth: error: {frame.name}: {error}", sys.stderr)
            failures += 1
    print(f"wrote {written} pictures to {args.out}")
    return int(failures > 0)
