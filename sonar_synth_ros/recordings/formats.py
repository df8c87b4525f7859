"""Opens a recording of any format: a bag, one file, or a folder of files."""

import itertools
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import SonarError
from ..settings.options import GeometryOptions, TrackOptions
from ..settings.presets import preset_topic
from ..sonar import Frame, PingBuilder
from ..sonar.pictures import list_pictures, picture_shape
from ..system.paths import files_in, unique_stems
from . import aris, arrays, oculus, pictures, video
from .bags import Bag, bag_files
from .bags.pings import choose_topic, read_pings
from .bags.poses import BagPoses
from .checks import backfill_fan, with_notes
from .recording import Recording

READERS = (
    arrays.READER,
    video.READER,
    aris.READER,
    oculus.LOG_READER,
    oculus.CAPTURE_READER,
    pictures.READER,
)
"""The readers of single files. The first that recognises a file reads it."""
_FORMAT_NAMES = "a bag, a video, a picture, a NumPy file, an .aris file or an Oculus log"
# The most file names that one message lists.
_MAX_LISTED = 10


def _file(path: Path, options: GeometryOptions, stream: str | None) -> Iterator[Frame]:
    """Reads a single file with the first reader that recognises it, or else as a picture."""
    reader = next((each for each in READERS if each.recognises(path)), None)
    if reader is None:
        try:  # A picture may have any name.
            picture_shape(path)
        except SonarError:
            raise SonarError(f"{path} is not {_FORMAT_NAMES}") from None
    return (reader or pictures.READER).read(path, options, stream)


def _recording_files(folder: Path) -> list[Path]:
    """Returns the files in a folder that are each a whole recording, which pictures are not."""
    readers = (each for each in READERS if each is not pictures.READER)
    return files_in(folder, [suffix for each in readers for suffix in each.suffixes])


def _note_others(recording: Recording, read: Collection[Path], what: str) -> None:
    """Warns of the recordings in a folder that are skipped, since only one kind is read."""
    folders = (each for each in sorted(recording.path.iterdir()) if each.is_dir())
    others = [*_recording_files(recording.path), *filter(bag_files, folders)]
    if names := [path.name for path in others if path not in read]:
        listed = ", ".join(names[:_MAX_LISTED]) + ", ..." * (len(names) > _MAX_LISTED)
        recording.note(
            f"only the {what} in {recording.path} are read: to read {listed}, name it as the input"
        )


def _folder(recording: Recording, options: GeometryOptions, key: str | None) -> Iterator[Frame]:
    """Reads a folder's pictures, or else its NumPy files, or else its one recording."""
    folder = recording.path
    with suppress(SonarError):
        found = list_pictures(folder)
        _note_others(recording, (), "pictures")
        recording.count = len(found)
        return pictures.read_pictures(found, options)
    array_files = files_in(folder, arrays.READER.suffixes)
    if len(found := array_files or _recording_files(folder)) == 1:
        _note_others(recording, found, "arrays" if array_files else f"frames of {found[0].name}")
        return _file(found[0], options, key)
    if array_files:
        _note_others(recording, set(array_files), "arrays")
        build = PingBuilder(options)
        return itertools.chain.from_iterable(
            pictures.named_frames(path, stem, arrays.read_arrays(path, key), build)
            for path, stem in unique_stems(array_files).items()
        )
    names = [path.name for path in (*found, *filter(bag_files, sorted(folder.iterdir())))]
    advice = f": name one of {', '.join(names[:_MAX_LISTED])}" if names else ""
    raise SonarError(f"{folder} holds no pictures or arrays, and is no bag{advice}")


def open_recording(source: Path, options: GeometryOptions, topic: str | None = None) -> Recording:
    """Opens a bag, a file or a folder as a recording.

    `topic` is a bag's topic, or an array's name in a `.npz` file. Given `TrackOptions`, a bag's
    frames also carry their poses.

    A source that gives no frame raises `SonarError` at once. After that nothing is raised: a bad
    frame carries its error, and a truncated file adds a note to the recording.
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
    recording.frames = with_notes(recording, backfill_fan(itertools.chain([first], frames)))
    return recording


def read_frames(
    source: str | Path,
    options: GeometryOptions | None = None,
    topic: str | None = None,
    **keywords: Any,
) -> Iterator[Frame]:
    """Returns an iterator over the frames of a bag, a file or a folder, in order.

    `topic` is a bag's topic, or an array's name in a `.npz` file. Bare pictures take their geometry
    from `options`, or from keywords with the names of its fields. It raises `SonarError` if the
    source gives no frame.
    """
    options = GeometryOptions.whole_or_by_keyword(options, keywords)
    return open_recording(Path(source).expanduser(), options, topic).frames
