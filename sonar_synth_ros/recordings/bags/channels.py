"""A bag's topics and messages, whatever its format."""

from typing import Any, NamedTuple

from rosbags.serde import SerdeError
from rosbags.typesys.store import Typestore

from ...errors import SonarError
from ...messages.typestore import as_ros2, recorded_types
from ..binary import inflate

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_FAULTS = (SerdeError, IndexError, KeyError, AssertionError, RecursionError)


class Channel(NamedTuple):
    topic: str
    kind: str
    definition: str
    is_ros1: bool = False

    @property
    def types(self) -> Typestore:
        return recorded_types(self.kind, self.definition)


class Record(NamedTuple):
    channel: Channel
    time: int
    data: bytes

    def message(self, store: Typestore | None = None) -> Any:
        store, kind = store or self.channel.types, self.channel.kind
        try:
            if self.channel.is_ros1:
                return store.deserialize_ros1(memoryview(self.data), kind)
            return store.deserialize_cdr(memoryview(self.cdr()), kind)
        except _FAULTS:
            raise self._mismatch() from None

    def cdr(self) -> bytes:
        """As ROS 2 sends it."""
        if not self.channel.is_ros1:
            return inflate("zstd", self.data) if self.data.startswith(_ZSTD_MAGIC) else self.data
        try:
            return bytes(as_ros2(self.channel.types).ros1_to_cdr(self.data, self.channel.kind))
        except _FAULTS:
            raise self._mismatch() from None

    def _mismatch(self) -> SonarError:
        return SonarError(f"the message is damaged, or is not a {self.channel.kind} as we know it")
