"""New ROS 2 bags, with full type definitions."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rosbags import interfaces
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.rosbag2.storage_mcap import McapWriter

from ...errors import SonarError
from ..binary import compress_with_checksum
from ..files import check_new_folder, staged
from ..messages import Outgoing, is_latched
from ..typestore import our_types, serialize

_NO_LIMIT = interfaces.QosTime(0, 0)
_LATCHED = interfaces.Qos(
    interfaces.QosHistory.KEEP_LAST,
    1,
    interfaces.QosReliability.RELIABLE,
    interfaces.QosDurability.TRANSIENT_LOCAL,
    _NO_LIMIT,
    _NO_LIMIT,
    interfaces.QosLiveliness.AUTOMATIC,
    _NO_LIMIT,
    avoid_ros_namespace_conventions=False,
)


@contextmanager
def new_bag(folder: Path, storage: str = "mcap") -> Iterator[Callable[[int, Outgoing], None]]:
    """Gives a function of a time in nanoseconds and a message. Relative topics go in /sonar."""
    connections: dict[str, interfaces.Connection] = {}

    def write(time: int, outgoing: Outgoing) -> None:
        topic, kind, message = outgoing
        topic = topic if topic.startswith("/") else f"/sonar/{topic}"
        if topic not in connections:
            qos = [_LATCHED] if is_latched(topic) else []
            connections[topic] = writer.add_connection(
                topic, kind, typestore=our_types(), offered_qos_profiles=qos
            )
        writer.write(connections[topic], time, serialize(kind, message))

    # rosbags hands SQLite the path as a URI, which these would turn into another file's.
    if storage == "sqlite3" and set("?#%") & set(str(folder.resolve())):
        raise SonarError(f"the path of an sqlite3 bag cannot hold ?, # or %: {folder.resolve()}")
    check_new_folder(folder)
    with staged(folder) as unfinished:
        # rosbags names the file after its folder.
        inside = unfinished / folder.resolve().name
        # Version 9 changed the metadata to a form that Humble cannot parse.
        writer = Writer(inside, version=8, storage_plugin=StoragePlugin[storage.upper()])
        if storage == "mcap":
            writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        try:
            with writer:
                if isinstance(writer.storage, McapWriter):
                    # rosbags writes no checksum, so a damaged chunk would be read as whole.
                    writer.storage.compressor = compress_with_checksum
                yield write
        except sqlite3.Error as error:
            raise SonarError(f"the bag {folder} could not be written: {error}") from None
        for path in list(inside.iterdir()):
            path.rename(unfinished / path.name)
        inside.rmdir()
