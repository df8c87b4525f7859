"""A sonar topic, whatever its type and QoS, served newest ping first on a thread of its own."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from std_msgs.msg import Header

from ..errors import SonarError
from ..io.decoder import PingDecoder
from ..options import GeometryOptions
from ..sonar import Ping
from .discovery import TopicFollower
from .throttle import Throttle

# Seconds. A driver may publish a picture's geometry just after the picture.
_GEOMETRY_WAIT = 0.1


class PingSource:
    def __init__(
        self,
        node: Node,
        topic: str | None,
        options: GeometryOptions,
        serve: Callable[[Header, Ping], None],
    ) -> None:
        """With no topic, it takes the one sonar topic there is."""
        self._serve, self._decode = serve, PingDecoder(options)
        self._warn = Throttle(node.get_logger().warning)
        self._newest: tuple[str, Any] | None = None
        self._closed = False
        self._changed = threading.Condition()
        self._topics = TopicFollower(node, topic, self._receive, self._note, self._warn)
        self._worker = threading.Thread(target=self._work, daemon=True)
        self._worker.start()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._worker.join()

    def _note(self, kind: str, message: Any) -> None:
        with self._changed:
            self._decode.note(kind, message)
            self._changed.notify()

    def _receive(self, kind: str, message: Any) -> None:
        with self._changed:
            skipped, self._newest = self._newest is not None, (kind, message)
            self._changed.notify()
        if skipped:
            self._warn("skipped a ping for a newer one: they arrive faster than they are served")

    def _take(self) -> tuple[str, Any] | None:
        with self._changed:
            self._changed.wait_for(lambda: self._closed or self._newest is not None)
            if self._closed or self._newest is None:
                return None
            (kind, message), self._newest = self._newest, None
            self._changed.wait_for(
                lambda: not self._decode.awaits(message, self._topics.companion_kinds),
                _GEOMETRY_WAIT,
            )
        return kind, message

    def _work(self) -> None:
        while taken := self._take():
            kind, message = taken
            try:
                self._serve(message.header, self._decode(kind, message))
            except Exception as error:  # The node outlives any message.
                cause = error if isinstance(error, SonarError) else repr(error)
                self._warn(f"bad ping on {self._topics.topic}: {cause}")
