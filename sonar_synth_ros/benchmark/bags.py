"""Times reading and writing bags, beside `rosbags` used as its manual shows."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from ..messages.definitions import PROJECTED
from ..messages.typestore import builtin_typestore
from ..recordings.formats import read_frames
from ..sonar import Z_FORWARD
from . import samples
from .bench import Bench, Job
from .table import Size


def _plain_reading(path: Path) -> Iterator[np.ndarray]:
    """Yields the picture of each ping in a bag, using `rosbags` alone."""
    with AnyReader([path]) as reader:
        for connection, _, data in reader.messages():
            image = reader.deserialize(data, connection.msgtype).image  # type: ignore[attr-defined]
            yield image.data.reshape(-1, image.beam_count)


def _plain_writing(path: Path, size: Size, count: int, storage: str) -> Path:
    """Writes a bag of `count` pings using `rosbags` alone, and returns its path."""
    store, geometry = builtin_typestore(), samples.polar_geometry(size)
    writer: rosbag1.Writer | rosbag2.Writer
    if storage == "ros1":
        writer, store = rosbag1.Writer(path), get_typestore(Stores.ROS1_NOETIC)
        store.register(
            {k: v for k, v in builtin_typestore().fielddefs.items() if k.startswith("marine")}
        )
    else:
        plugin = rosbag2.StoragePlugin[storage.upper()]
        writer = rosbag2.Writer(path, version=8, storage_plugin=plugin)
        if storage == "mcap":
            writer.set_compression(rosbag2.CompressionMode.STORAGE, rosbag2.CompressionFormat.ZSTD)
    serialize = store.serialize_ros1 if storage == "ros1" else store.serialize_cdr
    types = {name.rpartition("/")[2]: kind for name, kind in store.types.items()}
    directions = Z_FORWARD.directions(np.array(geometry.bearings))
    vectors = [types["Vector3"](*each) for each in directions]
    ranges, widths = np.array(geometry.ranges, np.float32), np.ones(size.beams, np.float32)
    with writer:
        connection = writer.add_connection("/sonar/ping", PROJECTED, typestore=store)
        for index, ping in enumerate(samples.pings(size, count), 1):
            stamp = store.types["builtin_interfaces/msg/Time"](index, 0)
            sequence = [index] if storage == "ros1" else []  # Only ROS 1's header has `seq`.
            header = types["Header"](*sequence, stamp, "sonar")
            image = types["SonarImageData"](False, 0, size.beams, ping.image.ravel())
            info = types["PingInfo"](0, 0, widths, widths)
            message = types["ProjectedSonarImage"](header, info, vectors, ranges, image)
            writer.write(connection, index * 10**9, serialize(message, PROJECTED))
    return path


def _compare(bench: Bench, size: Size, storage: str) -> None:
    path, count = bench.folder / f"{size}{storage}.bag", 3 * bench.usual_length(size)

    def writing(write: Callable[..., Path]) -> Job:
        return lambda: shutil.rmtree(write(path, size, count, storage))

    def reading(read: Callable[[Path], Iterable[object]]) -> Job:
        return lambda: sum(1 for _ in read(path))

    if storage != "ros1":
        path = path.with_suffix("")
        ours, plain = writing(samples.write_bag), {"rosbags": writing(_plain_writing)}
        bench.compare(f"write a bag, {storage}", size, ours, plain, each=count, turn=0.1)
    _plain_writing(path, size, count, storage)
    ours, plain = reading(read_frames), {"rosbags": reading(_plain_reading)}
    bench.compare(f"read a bag, {storage}", size, ours, plain, each=count, turn=0.04)


def run(bench: Bench) -> None:
    """Times reading MCAP, SQLite and ROS 1 bags, and writing the first two, at each size."""
    for size in bench.sizes:
        for storage in ("mcap", "sqlite3", "ros1"):
            _compare(bench, size, storage)
