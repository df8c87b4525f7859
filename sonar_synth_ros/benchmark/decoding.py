"""Times decoding, from a message or a file to the 8-bit picture that a network takes."""

from functools import partial
from pathlib import Path
from types import SimpleNamespace as Message

import cv2
import numpy as np

from ..messages.decode.decoder import PingDecoder
from ..messages.definitions import COMPRESSED_IMAGE, IMAGE, PROJECTED
from ..messages.encode.fields import header_message
from ..messages.encode.pings import image_message, projected_message
from ..recordings.formats import read_frames
from ..settings.options import GeometryOptions
from . import samples
from .bench import Bench
from .table import Size

# The length of each job's turn, in seconds.
_TURN = 0.04


def _messages(bench: Bench, size: Size) -> None:
    header, ping = header_message(0, "sonar"), next(samples.pings(size))
    jpeg = Message(header=header, data=cv2.imencode(".jpg", ping.image)[1])
    decode = PingDecoder(GeometryOptions())
    for name, kind, message in (
        ("Image, mono8", IMAGE, image_message(header, ping.image)),
        ("Image, mono16", IMAGE, image_message(header, ping.image.astype(np.uint16))),
        ("CompressedImage", COMPRESSED_IMAGE, jpeg),
        ("ProjectedSonarImage", PROJECTED, projected_message(header, ping)),
    ):
        job = partial(lambda *given: decode(*given).scaled, kind, message)
        bench.compare(f"decode {name}", size, job, {}, turn=_TURN)


def _read(path: Path) -> list[object]:
    return [frame.ping and frame.ping.scaled.shape for frame in read_frames(path)]


def run(bench: Bench) -> None:
    """Times decoding each kind of message and file, at each size."""
    for size in bench.sizes:
        _messages(bench, size)
        count, path = bench.usual_length(size), bench.folder / str(size)
        for name, written in {
            "PNG folder": samples.write_pictures(path, size, count),
            "NumPy file": samples.write_array(path.with_suffix(".npy"), size, count),
            "video": samples.write_video(path.with_suffix(".mp4"), size, count),
        }.items():
            job = partial(_read, written)
            bench.compare(f"decode {name}", size, job, {}, each=count, turn=_TURN)
