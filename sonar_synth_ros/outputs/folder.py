"""Writes all the outputs of a detection run into one folder."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ..messages.definitions import DETECTIONS, IMAGE
from ..messages.encode.detections import result_message
from ..messages.encode.fields import Outgoing, frame_header
from ..messages.encode.pings import image_message
from ..recordings.bags import new_bag
from ..recordings.recording import Recording
from ..sonar import Result
from ..sonar.pictures import write_png
from ..sonar.result import Sink
from ..system.writing import new_folder, staged
from ..track import Tracker
from .background_writer import in_background
from .overlay import draw_overlay
from .report import report_output
from .tables import csv_output, jsonl_output, tracks_output
from .video import video_output

DETECTIONS_JSONL = "detections.jsonl"
OUTPUT_NAMES = (
    *("report.html", DETECTIONS_JSONL, "detections.csv", "tracks.csv", "tracks.geojson"),
    *("overlays", "masks", "video.mp4", "bag"),
)
"""The files and folders that `all_outputs` may write."""


@contextmanager
def _bag_output(folder: Path) -> Iterator[Sink]:
    """Writes what `detector_node` would have published."""

    def add(result: Result) -> None:
        if (frame := result.frame).ping:
            header = frame_header(frame)
            write(frame.time, Outgoing("detections", DETECTIONS, result_message(header, result)))
            write(frame.time, Outgoing("cfar_mask", IMAGE, image_message(header, result.mask)))

    with new_bag(folder) as write:
        yield add


@contextmanager
def _pictures_output(folder: Path) -> Iterator[Sink]:
    """Writes the video, and an overlay and a mask for each frame that is a file of its own."""

    def add(result: Result) -> None:
        frame = result.frame
        overlay = draw_overlay(result) if frame.ping else None
        add_to_video(frame, overlay)
        if isinstance(frame.name, str) and overlay is not None:
            for subfolder, pixels in ((overlays, overlay), (masks, result.mask)):
                subfolder.mkdir(exist_ok=True)
                write_png(subfolder / f"{frame.stem}.png", pixels)

    with (
        staged(folder / "overlays") as overlays,
        staged(folder / "masks") as masks,
        video_output(folder / "video.mp4") as add_to_video,
    ):
        yield add


@contextmanager
def all_outputs(
    folder: Path, recording: Recording, settings: str, tracker: Tracker
) -> Iterator[Sink]:
    """Yields a sink that writes every output into a new folder, on a background thread.

    `settings` is a line of text for the report, which is finished last. `tracker` gives the tracks
    that have not ended on exit.
    """
    new_folder(folder)
    outputs = (
        report_output(folder / "report.html", recording, settings, tracker),
        jsonl_output(folder / DETECTIONS_JSONL),
        csv_output(folder / "detections.csv"),
        tracks_output(folder / "tracks.csv", folder / "tracks.geojson", tracker),
        _pictures_output(folder),
        _bag_output(folder / "bag"),
    )
    with ExitStack() as stack:
        sinks = [stack.enter_context(output) for output in outputs]
        yield stack.enter_context(in_background(lambda result: [sink(result) for sink in sinks]))
