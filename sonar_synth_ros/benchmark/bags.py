"""Reading and writing bags, beside `rosbags` used as its manual shows."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from ..messages.definitions import PROJECTED
from ..messages.typestore import our_types
from ..recordings.formats import read_frames
from ..sonar import Z_FORWARD
from . import samples
from .bench import Bench
from .table import Size


def _plain_reading(path: Path) -> Iterator[np.ndarray]:
    with AnyReader([path]) as reader:
        for connection, _, data in reader.messages():
            image = reader.deserialize(data, connection.msgtype).image  # type: ignore[attr-defined]
            yield image.data.reshape(-1, image.beam_count)


def _plain_writing(path: Path, size: Size, count: int, storage: str) -> Path:
    store, geometry = our_types(), samples.polar_geometry(size)
    writer: rosbag1.Writer | rosbag2.Writer
    if storage == "ros1":
        writer, store = rosbag1.Writer(path), get_typestore(Stores.ROS1_NOETIC)
        store.register({k: v for k, v in our_types().fielddefs.items() if k.startswith("marine")})
    else:
        writer = rosbag2.Writer(
            path, version=8, storage_plugin=rosbag2.StoragePlugin[storage.upper()]
        )
        if storage == "mcap":
            writer.set_compression(rosbag2.CompressionMode.STORAGE, rosbag2.CompressionFormat.ZSTD)
    serialize = store.serialize_ros1 if storage == "ros1" else store.serialize_cdr
    made = {name.rpartition("/")[2]: kind for name, kind in store.types.items()}
    vectors = [made["Vector3"](*each) for each in Z_FORWARD.directions(np.array(geometry.bearings))]
    ranges, widths = np.array(geometry.ranges, np.float32), np.ones(size.beams, np.float32)
    with writer:
        connection = writer.add_connection("/sonar/ping", PROJECTED, typestore=store)
        for index, ping in enumerate(samples.pings(size, count), 1):
            header = made["Header"](
                *[index] * (storage == "ros1"),
                store.types["builtin_interfaces/msg/Time"](index, 0),
                "sonar",
            )
            image = made["SonarImageData"](False, 0, size.beams, ping.image.ravel())
            info = made["PingInfo"](0, 0, widths, widths)
            message = made["ProjectedSonarImage"](header, info, vectors, ranges, image)
            writer.write(connection, index * 10**9, serialize(message, PROJECTED))
    return path


def _compare(bench: Bench, size: Size, storage: str) -> None:
    path, count = bench.folder / f"{size}{storage}.bag", 3 * bench.usual_length(size)
    if storage != "ros1":
        path = path.with_suffix("")
        ours, plain = (
            partial(write, path, size, count, storage)
            for write in (samples.write_bag, _plain_writing)
        )
        bench.compare(
            f"write a bag, {storage}",
            size,
            lambda: shutil.rmtree(ours()),
            {"rosbags": lambda: shutil.rmtree(plain())},
            each=count,
            turn=0.1,
        )
    _plain_writing(path, size, count, storage)
    bench.compare(
        f"read a bag, {storage}",
        size,
        lambda: sum(1 for _ in read_frames(path)),
        {"rosbags": lambda: sum(1 for _ in _plain_reading(path))},
        each=count,
        turn=0.04,
    )


def run(bench: Bench) -> None:
    for size in bench.sizes:
        for storage in ("mcap", "sqlite3", "ros1"):
            _compare(bench, size, storage)
