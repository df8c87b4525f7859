"""From each kind of message and file to an 8-bit picture that a network can take.

The baseline is the script that a user would write: the library's own call, and then a stretch
between two of NumPy's percentiles. It finds no geometry, and checks nothing.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from types import SimpleNamespace as Message
from typing import Any

import cv2
import numpy as np

from ..io.decoder import PingDecoder
from ..io.definitions import COMPRESSED_IMAGE, IMAGE, PROJECTED
from ..io.frames import read_frames
from ..io.messages import header_message, image_message, projected_message
from ..options import GeometryOptions
from ..sonar import Ping, draw_fan
from . import samples
from .bench import Bench
from .table import Size

Plain = Callable[[], Iterable[np.ndarray]]
_TURN = 0.04
_HEADER = header_message(0, "sonar")


def stretched(image: np.ndarray) -> np.ndarray:
    low, high = np.percentile(image, (0.5, 99.9))
    return cv2.convertScaleAbs(image, None, 255 / (high - low), -255 * low / (high - low))


def _view(message: Any, dtype: str, *channels: int) -> np.ndarray:
    return np.frombuffer(message.data, dtype).reshape(message.height, message.width, *channels)


def _unpacked(message: Any) -> np.ndarray:
    return np.asarray(cv2.imdecode(message.data, cv2.IMREAD_GRAYSCALE))


def _messages(
    size: Size, ping: Ping
) -> Iterator[tuple[str, str, Any, Callable[[Any], np.ndarray]]]:
    """Each with its name, its type, and the plain way to its samples."""
    image, geometry = ping.image, samples.polar_geometry(size)
    for dtype in ("uint8", "uint16", "float32"):
        message = image_message(_HEADER, image.astype(dtype))
        yield f"Image, {message.encoding}", IMAGE, message, partial(_view, dtype=dtype)
    fan = cv2.applyColorMap(draw_fan(image | 1, geometry, size.bins // 2)[0], cv2.COLORMAP_HOT)

    def grey(message: Any) -> np.ndarray:
        return cv2.cvtColor(_view(message, "uint8", 3), cv2.COLOR_BGR2GRAY)

    yield "Image, a bgr8 fan", IMAGE, image_message(_HEADER, fan), grey
    jpeg = Message(header=_HEADER, data=cv2.imencode(".jpg", image)[1])
    yield "CompressedImage", COMPRESSED_IMAGE, jpeg, _unpacked

    projected = projected_message(_HEADER, ping)
    yield "ProjectedSonarImage", PROJECTED, projected, lambda each: each.image.data.reshape(size)
    raw = Message(
        header=_HEADER,
        ping_info=Message(sound_speed=1500),
        sample_rate=75 * size.bins,
        samples_per_beam=size.bins,
        sample0=0,
        rx_angles=-np.array(geometry.bearings),
        image=Message(**vars(projected.image) | {"data": image.T.ravel()}),
    )
    kind = "marine_acoustic_msgs/msg/RawSonarImage"
    yield "RawSonarImage", kind, raw, lambda each: each.image.data.reshape(size[::-1]).T.copy()
    tables = {
        "header": _HEADER,
        "bearings": samples.hundredths(size),
        "range_resolution": 10 / size.bins,
    }
    rows = {"n_ranges": size.bins, "n_beams": size.beams, "step": size.beams, "sample_size": 1}
    ensta = Message(**tables, **rows, has_gains=False, ping_data=image.ravel())
    yield "Oculus Ping", "oculus_interfaces/msg/Ping", ensta, lambda m: m.ping_data.reshape(size)
    argonaut = Message(**tables, ping=jpeg)
    yield "OculusPing", "sonar_oculus/msg/OculusPing", argonaut, lambda each: _unpacked(each.ping)


def _plain_pictures(folder: Path) -> Iterator[np.ndarray]:
    return (np.asarray(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)) for path in folder.iterdir())


def _plain_video(path: Path) -> Iterator[np.ndarray]:
    capture = cv2.VideoCapture(str(path))
    while (decoded := capture.read())[0]:
        yield cv2.cvtColor(decoded[1], cv2.COLOR_BGR2GRAY)


def _plain_oculus(path: Path) -> Iterator[np.ndarray]:
    with path.open("rb") as file:
        while head := file.read(122):
            bins, beams, offset, size = struct.unpack_from("<HHII", head, 106)
            yield np.frombuffer(file.read(offset - 122 + size), np.uint8)[-size:].reshape(
                bins, beams
            )


def _plain_aris(path: Path) -> Iterator[np.ndarray]:
    with path.open("rb") as file:
        file.seek(1024)
        while head := file.read(1024):
            [bins] = struct.unpack_from("<I", head, 468)
            yield np.frombuffer(file.read(128 * bins), np.uint8).reshape(bins, 128)


_FILES: dict[str, tuple[Callable[[Path, Size, int], Path], str, Callable[[Path], Any]]] = {
    "PNG folder": (partial(samples.write_pictures, suffix=".png"), "png", _plain_pictures),
    "JPEG folder": (partial(samples.write_pictures, suffix=".jpg"), "jpg", _plain_pictures),
    "NumPy file": (samples.write_array, "a.npy", np.load),
    "video": (samples.write_video, "a.mp4", _plain_video),
    "Oculus log": (samples.write_oculus, "a.raw", _plain_oculus),
    "ARIS file": (samples.write_aris, "a.aris", _plain_aris),
}


def compare_reading(
    bench: Bench, name: str, size: Size, ours: Callable[[], Iterable[Any]], plain: Plain, each: int
) -> None:
    bench.compare(
        name,
        size,
        lambda: [ping.scaled.shape for ping in ours()],
        {"a plain script": lambda: [stretched(image).shape for image in plain()]},
        floor=lambda: [image.shape for image in plain()],
        each=each,
        turn=_TURN,
    )


def pings_in(path: Path) -> Iterator[Ping | None]:
    return (frame.ping for frame in read_frames(path))


def run(bench: Bench) -> None:
    for size in bench.sizes:
        pings = samples.pings(size, samples.DISTINCT)
        for stream in zip(*(_messages(size, ping) for ping in pings), strict=True):
            (name, kind, _, plain), messages = stream[0], [each[2] for each in stream]
            decode = partial(PingDecoder(GeometryOptions()), kind)
            ours, theirs = (partial(map, each, messages) for each in (decode, plain))
            compare_reading(bench, f"decode {name}", size, ours, theirs, len(messages))
        count = bench.usual_length(size)
        for name, (write, ending, read) in _FILES.items():
            path = write(bench.folder / f"{size}{ending}", size, count)
            readers = partial(pings_in, path), partial(read, path)
            compare_reading(bench, f"decode {name}", size, *readers, count)
