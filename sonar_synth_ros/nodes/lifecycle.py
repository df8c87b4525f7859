"""Provides a lifecycle node that survives a refused transition, and logs why it was refused."""

from collections.abc import Callable
from functools import partial
from typing import Any

from lifecycle_msgs.srv import ChangeState
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn

from ..errors import SonarError
from .running import SonarNode


class ManagedNode(LifecycleNode, SonarNode):
    """A lifecycle node whose transitions call four methods that its subclass defines.

    Configuring calls `load`, activating `start`, deactivating `stop`, and cleaning up `unload`. If
    one of them raises an error, the transition fails and the error is logged.
    """

    load: Callable[[], None]
    unload: Callable[[], None]
    start: Callable[[], None]
    stop: Callable[[], None]

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._failure: Exception | None = None
        [service] = (each for each in self.services if each.srv_type is ChangeState)
        service.callback = partial(self._change_state, service.callback)

    def _change_state(self, change: Callable[..., Any], request: Any, response: Any) -> Any:
        """Wraps rclpy's `change_state` service, to survive and log a transition that fails."""
        try:
            change(request, response)
        except RuntimeError:  # rclpy raises this for an invalid transition, ending the process.
            self.get_logger().warning("refused a transition that the present state does not have")
            response.success = False
        if failure := self._failure:
            self.get_logger().error(str(failure))
        self._failure = None
        return response

    def _attempt(self, *steps: Callable[[], None]) -> TransitionCallbackReturn:
        """Runs the steps of a transition, and keeps the error if one of them fails."""
        try:
            for step in steps:
                step()
        except Exception as error:  # rclpy would swallow the error without logging it.
            self._failure = error if isinstance(error, SonarError) else SonarError(repr(error))
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def bring_up(self) -> None:
        """Configures and activates the node, or raises the error that prevented it."""
        for trigger in (self.trigger_configure, self.trigger_activate):
            trigger()
            if self._failure:
                raise self._failure

    def on_configure(self, _: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt(self.load)

    def on_activate(self, _: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt(self.start)

    def on_deactivate(self, _: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt(self.stop)

    def on_cleanup(self, _: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt(self.unload)

    def on_shutdown(self, _: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt(self.stop, self.unload)

    def destroy_node(self) -> None:
        self.stop()
        super().destroy_node()
