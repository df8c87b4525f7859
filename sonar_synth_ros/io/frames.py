"""The frames of whatever a verb is given to read."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ..documents import MAX_DATA, read_bytes
from ..errors import SonarError
from ..options import GeometryOptions, TrackOptions
from ..presets import preset_topic
from ..sonar import Ping, PingBuilder
from .aris import ARIS_MAGIC, read_aris
from .arrays import ARRAY_SUFFIXES, read_arrays
from .bags import Bag, bag_files
from .bags.pings import choose_topic, read_pings
from .bags.poses import BagPoses
from .binary import starts_with
from .files import files_in
from .oculus import MAGIC as PACKET_MAGIC
from .oculus_logs import LOG_MAGIC, read_oculus
from .pictures import PICTURE_SUFFIXES, decode_picture, list_pictures, picture_shape
from .recording import Frame, Recording
from .video import VIDEO_SUFFIXES, read_video

__all__ = ["Frame", "Recording", "open_recording", "read_frames"]

_LOG_SUFFIXES = (".aris", ".oculus", ".raw", *VIDEO_SUFFIXES)
_KINDS = "a bag, a video, a picture, a NumPy file, an .aris file or an Oculus log"


def _pictures(pictures: list[Path], options: GeometryOptions) -> Iterator[Frame]:
    build, stems = PingBuilder(options), Counter(picture.stem for picture in pictures)

    def decode(picture: Path) -> Ping:
        return build(decode_picture(read_bytes(picture, MAX_DATA)))

    for picture in pictures:
        stem = picture.stem if stems[picture.stem] == 1 else picture.name
        yield Frame.read(picture.name, partial(decode, picture), stem)


def _arrays(files: list[Path], options: GeometryOptions, key: str | None) -> Iterator[Frame]:
    build = PingBuilder(options)
    if len(files) == 1:
        for index, array in enumerate(read_arrays(files[0], key)):
            yield Frame.read(index, partial(build, array))
        return
    stems = Counter(path.stem for path in files)
    for path in files:
        stem = path.stem if stems[path.stem] == 1 else path.name
        try:
            for index, array in enumerate(read_arrays(path, key)):
                place = f"#{index}" if index else ""
                yield Frame.read(path.name + place, partial(build, array), stem + place)
        except SonarError as error:
            yield Frame(path.name, stem, None, str(error).removeprefix(f"{path} "))


def _file(path: Path, options: GeometryOptions, key: str | None) -> Iterator[Frame]:
    suffix = path.suffix.lower()
    if suffix in ARRAY_SUFFIXES:
        return _arrays([path], options, key)
    if suffix in VIDEO_SUFFIXES:
        return read_video(path, options)
    if starts_with(path, ARIS_MAGIC):
        return read_aris(path, options)
    if suffix == ".oculus" or starts_with(path, LOG_MAGIC) or starts_with(path, PACKET_MAGIC):
        return read_oculus(path, options)
    if suffix not in PICTURE_SUFFIXES:
        try:
            picture_shape(path)
        except SonarError:
            raise SonarError(f"{path} is not {_KINDS}") from None
    return _pictures([path], options)


def _folder(recording: Recording, options: GeometryOptions, key: str | None) -> Iterator[Frame]:
    folder = recording.path
    try:
        pictures = list_pictures(folder)
    except SonarError:
        if arrays := files_in(folder, ARRAY_SUFFIXES):
            return _arrays(arrays, options, key)
        logs = files_in(folder, _LOG_SUFFIXES)
        if len(logs) == 1:
            return _file(logs[0], options, key)
        names = [*logs, *(path for path in sorted(folder.iterdir()) if bag_files(path))]
        advice = f": name one of {', '.join(path.name for path in names[:10])}" if names else ""
        raise SonarError(f"{folder} holds no pictures or arrays, and is no bag{advice}") from None
    recording.count = len(pictures)
    return _pictures(pictures, options)


def _up_to_any_cut(recording: Recording, frames: Iterator[Frame]) -> Iterator[Frame]:
    try:
        yield from frames
    except SonarError as error:
        recording.note(str(error))


def open_recording(source: Path, options: GeometryOptions, topic: str | None = None) -> Recording:
    """A source that gives no frame raises at once. A bad frame does not, and a cut is a note.

    Given `TrackOptions`, a bag's frames have their places too.
    """
    if not source.exists():
        raise SonarError(f"there is no file or folder {source}")
    recording = Recording(source)
    if bag_files(source):
        bag = Bag(source, recording.note)
        recording.topic = choose_topic(bag, topic or preset_topic(options.sonar))
        recording.count = bag.count(recording.topic)
        poses = None
        if isinstance(options, TrackOptions):
            poses = BagPoses(bag, recording.topic, options, recording.note)
        used = {recording.topic, *(poses.topics if poses else ())}
        recording.other_topics = sorted(bag.topics.keys() - used)
        frames = read_pings(bag, recording.topic, options, poses)
    elif source.is_dir():
        frames = _folder(recording, options, topic)
    else:
        frames = _file(source, options, topic)
    if (first := next(frames, None)) is None:
        raise SonarError(f"{source} holds no pings")
    recording.frames = itertools.chain([first], _up_to_any_cut(recording, frames))
    return recording


def read_frames(
    source: str | Path,
    options: GeometryOptions | None = None,
    topic: str | None = None,
    **keywords: Any,
) -> Iterator[Frame]:
    """In order. `topic` is a bag's topic, or an array's name in a `.npz` file.

    Bare pictures take their geometry from the options, whole or by keyword.
    """
    if options and keywords:
        raise TypeError("give options or keywords, not both")
    options = options or GeometryOptions.of(keywords)
    return open_recording(Path(source).expanduser(), options, topic).frames
