"""Writes ROS 2 bags, with full type definitions."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mcap.writer import Writer as McapWriter
from rosbags import interfaces
from rosbags.rosbag2 import StoragePlugin, Writer

from ...errors import SonarError
from ...messages.encode.fields import Outgoing
from ...messages.topics import is_latched
from ...messages.typestore import builtin_typestore, serialize
from ...system.writing import check_new_folder, staged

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


class _McapStorage:
    """An MCAP plugin for rosbags' writer. Unlike the built-in one, it writes checksums.

    The checksums let a reader detect damage. rosbags defines and calls the methods.
    """

    def __init__(self, folder: Path, _compression: object) -> None:
        self.path = folder / f"{folder.name}.mcap"
        self._file = self.path.open("xb")
        self._writer = McapWriter(self._file)
        self._writer.start("ros2")
        self._schemas: dict[str, int] = {}
        self._channels: dict[int, int] = {}

    def add_msgtype(self, connection: interfaces.Connection) -> None:
        """Stores the definition of a connection's message type."""
        kind, definition = connection.msgtype, connection.msgdef.data.encode()
        self._schemas[kind] = self._writer.register_schema(kind, "ros2msg", definition)

    def add_connection(self, connection: interfaces.Connection, qos: str) -> None:
        """Stores a connection's topic, with its QoS profiles as YAML."""
        schema, metadata = self._schemas[connection.msgtype], {"offered_qos_profiles": qos}
        channel_id = self._writer.register_channel(connection.topic, "cdr", schema, metadata)
        self._channels[connection.id] = channel_id

    def write(self, connection: interfaces.Connection, time: int, data: bytes) -> None:
        """Stores a serialised message, at a time in nanoseconds."""
        self._writer.add_message(self._channels[connection.id], time, data, time)

    def close(self, _version: int, metadata: str) -> None:
        """Stores the bag's metadata and the index, and closes the file."""
        with self._file:
            self._writer.add_metadata("rosbag2", {"serialized_metadata": metadata})
            self._writer.finish()

    def abort(self) -> None:
        """Closes the file without finishing it."""
        self._file.close()


class _Writer(Writer):
    """rosbags' writer, with `_McapStorage` in place of its own MCAP plugin."""

    STORAGE_PLUGINS: Any = {**Writer.STORAGE_PLUGINS, StoragePlugin.MCAP: _McapStorage}  # noqa: RUF012


@contextmanager
def new_bag(folder: Path, storage: str = "mcap") -> Iterator[Callable[[int, Outgoing], None]]:
    """Creates a bag, and yields a function that writes a message at a time in nanoseconds.

    `storage` is `mcap` or `sqlite3`. Relative topics go in the namespace `/sonar`. The bag appears
    at `folder`, which must be unused, only once it is finished.
    """
    connections: dict[str, interfaces.Connection] = {}

    def write(time: int, outgoing: Outgoing) -> None:
        topic, kind, message = outgoing
        topic = topic if topic.startswith("/") else f"/sonar/{topic}"
        if topic not in connections:
            qos = [_LATCHED] if is_latched(topic) else []
            connections[topic] = writer.add_connection(
                topic, kind, typestore=builtin_typestore(), offered_qos_profiles=qos
            )
        writer.write(connections[topic], time, serialize(kind, message))

    # rosbags hands SQLite the path as a URI, in which these characters would name another file.
    if storage == "sqlite3" and set("?#%") & set(str(folder.resolve())):
        raise SonarError(f"the path of an sqlite3 bag cannot hold ?, # or %: {folder.resolve()}")
    check_new_folder(folder)
    with staged(folder) as unfinished:
        # rosbags names the file after its folder.
        inside = unfinished / folder.resolve().name
        # Version 9 changed the metadata to a form that Humble cannot parse.
        writer = _Writer(inside, version=8, storage_plugin=StoragePlugin[storage.upper()])
        try:
            with writer:
                yield write
        except sqlite3.Error as error:
            raise SonarError(f"the bag {folder} could not be written: {error}") from None
        for path in list(inside.iterdir()):
            path.rename(unfinished / path.name)
        inside.rmdir()
