"""Every output, in one folder."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ...track import Tracker
from ..bags import new_bag
from ..definitions import DETECTIONS, IMAGE
from ..files import new_folder, staged
from ..messages import Outgoing, detections_message, header_message, image_message
from ..pictures import write_png
from ..recording import Recording
from .behind import write_behind
from .finding import Finding, Sink
from .report import report_output
from .tables import csv_output, jsonl_output, tracks_output
from .video import video_output

OWN_JSONL = "detections.jsonl"
OUTPUT_NAMES = (
    *("report.html", OWN_JSONL, "detections.csv", "tracks.csv", "tracks.geojson"),
    *("overlays", "masks", "video.mp4", "bag"),
)


@contextmanager
def _bag_output(folder: Path) -> Iterator[Sink]:
    """What `detector_node` would have published."""

    def add(found: Finding) -> None:
        frame = found.frame
        if frame.ping is None or found.mask is None:
            return
        header = header_message(found.time if frame.stamp is None else frame.stamp, frame.frame_id)
        sightings = found.tracked.sightings
        detections = detections_message(header, found.detections, frame.ping.axes, sightings)
        write(found.time, Outgoing("detections", DETECTIONS, detections))
        write(found.time, Outgoing("cfar_mask", IMAGE, image_message(header, found.mask)))

    with new_bag(folder) as write:
        yield add


@contextmanager
def _pictures_output(folder: Path) -> Iterator[Sink]:
    """For frames that are files of their own."""

    def add(found: Finding) -> None:
        for place, pixels in ((overlays, found.overlay), (masks, found.mask)):
            if isinstance(found.frame.name, str) and pixels is not None:
                place.mkdir(exist_ok=True)
                write_png(place / f"{found.frame.stem}.png", pixels)

    with staged(folder / "overlays") as overlays, staged(folder / "masks") as masks:
        yield add


@contextmanager
def all_outputs(
    folder: Path, recording: Recording, settings: str, tracker: Tracker
) -> Iterator[Sink]:
    """`settings` is a line for the report, which is finished last."""
    new_folder(folder)
    outputs = (
        report_output(folder / "report.html", recording, settings, tracker),
        jsonl_output(folder / OWN_JSONL),
        csv_output(folder / "detections.csv"),
        tracks_output(folder / "tracks.csv", folder / "tracks.geojson", tracker),
        _pictures_output(folder),
        video_output(folder / "video.mp4"),
        _bag_output(folder / "bag"),
    )
    with ExitStack() as stack:
        sinks = [stack.enter_context(output) for output in outputs]
        yield stack.enter_context(write_behind(lambda found: [sink(found) for sink in sinks]))
