"""Starts one of the nodes, times it through DDS, and prints the measurements as JSON.

The benchmark runs this module as a program, with its request as one JSON argument.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile, ReliabilityPolicy
from std_msgs.msg import Header

from ..errors import SonarError, run_main
from ..messages.decode.decoder import stamp_of
from ..messages.definitions import DETECTIONS, IMAGE
from .loopback import loopback_settings
from .messages import installed_class, native_image

# The topics that each program publishes for a ping, with their types.
_OUTPUTS = {
    "detector_node": {"detections": DETECTIONS, "cfar_mask": IMAGE},
    "style_node": {"styled": IMAGE},
    "simulator_node": {"image": IMAGE},
    "echo": {"echo": IMAGE},
}
# The longest wait for a node's output, in seconds.
_TIMEOUT = 120
# The stamps of successive pings lie this many nanoseconds apart.
_STAMP_STEP = 10**8
# This node sends each picture straight back, which measures the cost of DDS alone.
_ECHO = """
import rclpy, sensor_msgs.msg
rclpy.init()
node, kind = rclpy.create_node("echo"), sensor_msgs.msg.Image
node.create_subscription(kind, "image", node.create_publisher(kind, "echo", 5).publish, 5, raw=True)
rclpy.spin(node)
"""
_START = "import sys; from sonar_synth_ros import nodes; sys.exit(nodes.{}_main())"


class _Probe:
    """Publishes pings to a node, and records when each is sent and when its outputs arrive."""

    def __init__(self, program: str, reliable: bool) -> None:
        self.node = rclpy.create_node("probe", namespace=f"probe{os.getpid()}")
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self.sent: list[float] = []
        self.received: list[dict[int, float]] = []
        """For each output topic, the monotonic time at which each stamp arrived."""
        for topic, kind in _OUTPUTS[program].items():
            self.received.append(times := dict[int, float]())

            def note(message: Any, times: dict[int, float] = times) -> None:
                times[stamp_of(message)] = time.monotonic()

            self.node.create_subscription(installed_class(kind), topic, note, 100)
        policy = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        qos = QoSProfile(depth=10, reliability=policy)
        self._publisher = self.node.create_publisher(installed_class(IMAGE), "image", qos)

    def wait(self, condition: Callable[[], object] = lambda: False, until: float = 0) -> None:
        """Spins until `condition` holds, or until the monotonic time `until` in seconds.

        Without `until`, it raises `SonarError` if the condition does not hold within the timeout.
        """
        end = until or time.monotonic() + _TIMEOUT
        while not condition() and (left := end - time.monotonic()) > 0:
            self._executor.spin_once(left)
        if not (until or condition()):
            raise SonarError(f"the node gave no answer in {_TIMEOUT} s")

    def send(self, messages: list[Any]) -> int:
        """Publishes the next of the messages, and returns its stamp, which encodes its number."""
        number = len(self.sent)
        message, stamp = messages[number % len(messages)], number * _STAMP_STEP
        message.header.stamp.sec, message.header.stamp.nanosec = divmod(stamp, 10**9)
        self.sent.append(time.monotonic())
        self._publisher.publish(message)
        return stamp

    def round_trip(self, messages: list[Any]) -> float:
        """Sends one ping, and returns the seconds until the last of its outputs arrives."""
        stamp = self.send(messages)
        self.wait(lambda: all(stamp in each for each in self.received))
        return max(each[stamp] for each in self.received) - self.sent[-1]

    def stream(self, messages: list[Any], count: int, rate: float) -> list[float]:
        """Sends `count` pings at `rate` Hz, and returns the answered ones' delays in seconds."""
        first, start = len(self.sent), time.monotonic()
        for index in range(count):
            self.send(messages)
            self.wait(until=start + (index + 1) / rate)
        self.wait(until=time.monotonic() + 0.5)
        answers = ((stamp // _STAMP_STEP, at) for stamp, at in self.received[0].items())
        return [at - self.sent[number] for number, at in answers if number >= first]


def _usage(pid: int) -> tuple[float, float]:
    """Returns a process's peak memory in megabytes, and its processor time in seconds."""
    peak = Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return int(peak) * 1024 / 1e6, sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def _measure(probe: _Probe, node: subprocess.Popen[bytes], request: Mapping[str, Any]) -> Any:
    """Returns the node's delays and time to first output in milliseconds, and its usage.

    With a `rate` in the request, pings are streamed. Otherwise each waits for the last one's
    outputs. If the request has no `pings`, the result holds only the periods of the node's own
    pings.
    """
    count, began = request["count"], time.monotonic()
    if "pings" not in request:
        probe.wait(lambda: len(probe.received[0]) > count + 1)
        return {"delays": (np.diff(list(probe.received[0])[1:]) / 1e6).tolist()}
    messages = [native_image(Header(), image) for image in np.load(request["pings"])]
    messages += messages[::-1]
    while not all(probe.received):
        if node.poll() is not None or time.monotonic() > began + _TIMEOUT:
            raise SonarError("the node stopped, or gave no answer")
        probe.send(messages)
        probe.wait(lambda: all(probe.received), time.monotonic() + 0.1)
    first = min(probe.received[0].values()) - began
    if rate := request.get("rate"):
        probe.wait(until=time.monotonic() + 0.5)
        before, start = _usage(node.pid)[1], time.monotonic()
        delays = probe.stream(messages, count, rate)
    else:
        probe.round_trip(messages)
        before, start = _usage(node.pid)[1], time.monotonic()
        delays = [probe.round_trip(messages) for _ in range(count)]
    megabytes, after = _usage(node.pid)
    usage = {"megabytes": megabytes, "cores": (after - before) / (time.monotonic() - start)}
    return {"first": 1000 * first, "delays": [1000 * each for each in delays], **usage}


def _run() -> None:
    request = json.loads(sys.argv[1])
    os.environ.update(loopback_settings(), ROS_DOMAIN_ID=str(215 + os.getpid() % 18))
    environment = dict(os.environ)
    if "profile" in request:  # Only the probe gets the profile, as a sonar's driver would.
        os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"] = request["profile"]
    rclpy.init()
    program = request["program"]
    probe = _Probe(program, request.get("reliable", True))
    flags = []
    for name, value in request["parameters"].items():
        flags += ["-p", f"{name}:={value}"]
    flags += ["-r", f"__ns:={probe.node.get_namespace()}"]
    start = _ECHO if program == "echo" else _START.format(program.removesuffix("_node"))
    command = [sys.executable, "-c", start, "--ros-args", *flags]
    with subprocess.Popen(command, env=environment, stdout=sys.stderr) as node:
        try:
            print(json.dumps(_measure(probe, node, request)))
        finally:
            node.terminate()
            with suppress(subprocess.TimeoutExpired):
                node.wait(3)
            node.kill()
            probe.node.destroy_node()
            rclpy.try_shutdown()


if __name__ == "__main__":
    sys.exit(run_main("probe", _run))
