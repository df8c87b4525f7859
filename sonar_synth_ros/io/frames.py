"""The frames of whatever a verb is given to read."""

from __future__ import annotations

import itertools
from collections import Counter, deque
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..documents import MAX_DATA, read_bytes
from ..errors import SonarError
from ..options import GeometryOptions, TrackOptions
from ..presets import preset_topic
from ..sonar import FanGeometry, Ping, PingBuilder, UnknownLayout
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
from .recording import Frame, Recording, nanoseconds
from .stacks import is_stack, read_stack
from .video import VIDEO_SUFFIXES, read_video

__all__ = ["Frame", "Recording", "open_recording", "read_frames"]

_LOG_SUFFIXES = (".aris", ".oculus", ".raw", *VIDEO_SUFFIXES)
_MOST_LISTED, _MAX_WAITING = 10, 32
_KINDS = "a bag, a video, a picture, a NumPy file, an .aris file or an Oculus log"


def _pictures(pictures: list[Path], options: GeometryOptions) -> Iterator[Frame]:
    build, stems = PingBuilder(options), Counter(picture.stem for picture in pictures)

    def decode(picture: Path) -> Ping:
        return build(decode_picture(read_bytes(picture, MAX_DATA)))

    for picture in pictures:
        stem = picture.stem if stems[picture.stem] == 1 else picture.name
        if is_stack(picture):
            yield from _in_folder(picture, stem, (each for each, _ in read_stack(picture)), build)
        else:
            yield Frame.read(picture.name, partial(decode, picture), stem)


def _in_folder(
    path: Path, stem: str, arrays: Iterator[np.ndarray], build: PingBuilder
) -> Iterator[Frame]:
    """The frames of a file that is one of several."""
    try:
        for index, array in enumerate(arrays):
            place = f"#{index}" if index else ""
            yield Frame.read(path.name + place, partial(build, array), stem + place)
    except SonarError as error:
        yield Frame(path.name, stem, None, str(error).removeprefix(f"{path} "))


def _stack(path: Path, options: GeometryOptions) -> Iterator[Frame]:
    build = PingBuilder(options)
    for index, (array, seconds) in enumerate(read_stack(path)):
        yield Frame.read(index, partial(build, array), stamp=nanoseconds(seconds))


def _arrays(files: list[Path], options: GeometryOptions, key: str | None) -> Iterator[Frame]:
    build = PingBuilder(options)
    if len(files) == 1:
        for index, array in enumerate(read_arrays(files[0], key)):
            yield Frame.read(index, partial(build, array))
        return
    stems = Counter(path.stem for path in files)
    for path in files:
        stem = path.stem if stems[path.stem] == 1 else path.name
        yield from _in_folder(path, stem, read_arrays(path, key), build)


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
    if is_stack(path):
        return _stack(path, options)
    if suffix not in PICTURE_SUFFIXES:
        try:
            picture_shape(path)
        except SonarError:
            raise SonarError(f"{path} is not {_KINDS}") from None
    return _pictures([path], options)


def _note_others(recording: Recording, read: Collection[Path], what: str) -> None:
    """A folder is read as one kind of recording, and none of another kind is passed over unsaid."""
    suffixes = (*_LOG_SUFFIXES, *ARRAY_SUFFIXES)
    entries = (each for each in sorted(recording.path.iterdir()) if each.is_dir())
    others = [*files_in(recording.path, suffixes), *(each for each in entries if bag_files(each))]
    if names := [path.name for path in others if path not in read]:
        listed = ", ".join(names[:_MOST_LISTED]) + ", ..." * (len(names) > _MOST_LISTED)
        recording.note(
            f"only the {what} in {recording.path} are read: to read {listed}, name it as the input"
        )


def _folder(recording: Recording, options: GeometryOptions, key: str | None) -> Iterator[Frame]:
    folder = recording.path
    try:
        pictures = list_pictures(folder)
    except SonarError:
        if arrays := files_in(folder, ARRAY_SUFFIXES):
            _note_others(recording, set(arrays), "arrays")
            return _arrays(arrays, options, key)
        logs = files_in(folder, _LOG_SUFFIXES)
        if len(logs) == 1:
            _note_others(recording, logs, f"frames of {logs[0].name}")
            return _file(logs[0], options, key)
        names = [*logs, *(path for path in sorted(folder.iterdir()) if bag_files(path))]
        listed = ", ".join(path.name for path in names[:_MOST_LISTED])
        advice = f": name one of {listed}" if names else ""
        raise SonarError(f"{folder} holds no pictures or arrays, and is no bag{advice}") from None
    _note_others(recording, (), "pictures")
    recording.count = len(pictures)
    return _pictures(pictures, options)


def _with_later_fan(frames: Iterator[Frame]) -> Iterator[Frame]:
    """Frames too dim to show their fan wait a while, since together they may show it."""
    waiting: deque[Frame] = deque()
    try:
        for frame in frames:
            geometry = frame.ping and frame.ping.geometry
            is_unknown = isinstance(geometry, UnknownLayout)
            while waiting and (not is_unknown or len(waiting) >= _MAX_WAITING):
                ping = (early := waiting.popleft()).ping
                assert ping
                if isinstance(geometry, FanGeometry) and ping.image.shape == geometry.shape:
                    early = replace(early, ping=replace(ping, geometry=geometry))
                yield early
            if is_unknown:
                waiting.append(frame)
            else:
                yield frame
    except SonarError:
        yield from waiting
        raise
    yield from waiting


def _with_notes(recording: Recording, frames: Iterator[Frame]) -> Iterator[Frame]:
    """Notes a cut, and pings that hold no echo, which would pass for an empty seabed."""
    count = blank = 0
    try:
        for frame in frames:
            if frame.ping:
                count, blank = count + 1, blank + frame.ping.is_blank
            yield frame
    except SonarError as error:
        recording.note(str(error))
    if blank:
        share = f"all {count}" if blank == count else f"{blank} of the {count}"
        recording.note(f"{share} pings hold no echo: every sample has the same value")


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
        if source.is_dir():
            _note_others(recording, bag_files(source), "bag's messages")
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
    recording.frames = _with_notes(recording, _with_later_fan(itertools.chain([first], frames)))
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
