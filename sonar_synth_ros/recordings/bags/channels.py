"""Defines a bag's topics and messages, whatever its storage format."""

from typing import Any, NamedTuple

from rosbags.serde import SerdeError
from rosbags.typesys.store import Typestore

from ...errors import SonarError
from ...messages.typestore import as_ros2, recorded_types
from ..binary import decompress

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_ERRORS = (SerdeError, IndexError, KeyError, AssertionError, RecursionError)


class Channel(NamedTuple):
    """A topic in a bag, with the type of its messages."""

    topic: str
    kind: str
    """The message type, such as `sensor_msgs/msg/Image`."""
    definition: str
    """The type's definition as the bag stores it, which may be empty."""
    is_ros1: bool = False

    @property
    def types(self) -> Typestore:
        """The type store that deserialises this channel's messages."""
        return recorded_types(self.kind, self.definition)


class Record(NamedTuple):
    """One serialised message in a bag."""

    channel: Channel
    time: int
    """The time at which the message was recorded, in nanoseconds."""
    data: bytes

    def message(self, store: Typestore | None = None) -> Any:
        """Returns the message, deserialised by `store` or else by the channel's own types.

        It raises `SonarError` if the bytes do not fit the type.
        """
        store, kind = store or self.channel.types, self.channel.kind
        try:
            if self.channel.is_ros1:
                return store.deserialize_ros1(memoryview(self.data), kind)
            return store.deserialize_cdr(memoryview(self.cdr()), kind)
        except _ERRORS:
            raise self._mismatch() from None

    def cdr(self) -> bytes:
        """Returns the message as ROS 2 sends it, decompressed or converted from ROS 1 if needed."""
        if not self.channel.is_ros1:
            return decompress("zstd", self.data) if self.data.startswith(_ZSTD_MAGIC) else self.data
        try:
            return bytes(as_ros2(self.channel.types).ros1_to_cdr(self.data, self.channel.kind))
        except _ERRORS:
            raise self._mismatch() from None

    def _mismatch(self) -> SonarError:
        return SonarError(f"the message is damaged, or is not a {self.channel.kind} as we know it")
