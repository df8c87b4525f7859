"""A lifecycle node that survives a refused transition, and says why it was refused."""

from collections.abc import Callable
from functools import partial
from typing import Any

from lifecycle_msgs.srv import ChangeState
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn

from ..errors import SonarError
from .running import SonarNode


class ManagedNode(LifecycleNode, SonarNode):
    """A subclass has `load` and `unload` for configuration, `start` and `stop` for activity."""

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
        try:
            change(request, response)
        except RuntimeError:  # rclpy raises, and ends the process, if the state has no such exit.
            self.get_logger().warning("refused a transition that the present state does not have")
            response.success = False
        if failure := self._failure:
            self.get_logger().error(str(failure))
        self._failure = None
        return response

    def _attempt(self, *steps: Callable[[], None]) -> TransitionCallbackReturn:
        try:
            for step in steps:
                step()
        except Exception as error:  # rclpy would swallow it.
            self._failure = error if isinstance(error, SonarError) else SonarError(repr(error))
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def bring_up(self) -> None:
        """Configure and activate, or raise the reason why not."""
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
