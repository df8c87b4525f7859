"""Starts one of the nodes, times it through DDS, and prints what it found as JSON."""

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

from ..errors import SonarError, guarded
from ..messages.decode.decoder import stamp_of
from ..messages.definitions import DETECTIONS, IMAGE
from .loopback import loopback_settings
from .messages import installed_class, native_image

_ANSWERS = {
    "detector_node": {"detections": DETECTIONS, "cfar_mask": IMAGE},
    "style_node": {"styled": IMAGE},
    "simulator_node": {"image": IMAGE},
    "echo": {"echo": IMAGE},
}
_PATIENCE = 120
# What DDS alone costs: a node that sends each picture back.
_ECHO = """
import rclpy, sensor_msgs.msg
rclpy.init()
node, kind = rclpy.create_node("echo"), sensor_msgs.msg.Image
node.create_subscription(kind, "image", node.create_publisher(kind, "echo", 5).publish, 5, raw=True)
rclpy.spin(node)
"""
_START = "import sys; from sonar_synth_ros import nodes; sys.exit(nodes.{}_main())"


class _Probe:
    def __init__(self, program: str, reliable: bool) -> None:
        self.node = rclpy.create_node("probe", namespace=f"probe{os.getpid()}")
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self.sent: list[float] = []
        self.heard: list[dict[int, float]] = []
        """For each topic, when each stamp came."""
        for topic, kind in _ANSWERS[program].items():
            self.heard.append(times := dict[int, float]())

            def note(message: Any, times: dict[int, float] = times) -> None:
                times[stamp_of(message)] = time.monotonic()

            self.node.create_subscription(installed_class(kind), topic, note, 100)
        policy = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        qos = QoSProfile(depth=10, reliability=policy)
        self._publisher = self.node.create_publisher(installed_class(IMAGE), "image", qos)

    def wait(self, condition: Callable[[], object], until: float | None = None) -> None:
        end = until or time.monotonic() + _PATIENCE
        while not condition() and (left := end - time.monotonic()) > 0:
            self._executor.spin_once(left)
        if not (until or condition()):
            raise SonarError(f"the node gave no answer in {_PATIENCE} s")

    def send(self, messages: list[Any]) -> int:
        """The next one, with its number as its stamp."""
        number = len(self.sent)
        message = messages[number % len(messages)]
        message.header.stamp.sec, message.header.stamp.nanosec = divmod(number * 10**8, 10**9)
        self.sent.append(time.monotonic())
        self._publisher.publish(message)
        return number * 10**8

    def ask(self, messages: list[Any]) -> float:
        stamp = self.send(messages)
        self.wait(lambda: all(stamp in each for each in self.heard))
        return max(each[stamp] for each in self.heard) - self.sent[-1]

    def stream(self, messages: list[Any], count: int, rate: float) -> list[float]:
        """The delay of each ping that is answered."""
        first, start = len(self.sent), time.monotonic()
        for index in range(count):
            self.send(messages)
            self.wait(bool, start + (index + 1) / rate)
        self.wait(bool, time.monotonic() + 0.5)
        answers = ((stamp // 10**8, at) for stamp, at in self.heard[0].items())
        return [at - self.sent[number] for number, at in answers if number >= first]


def _usage(pid: int) -> tuple[float, float]:
    """Peak megabytes, and seconds of processor time."""
    peak = Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return int(peak) * 1024 / 1e6, sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def _measure(probe: _Probe, node: subprocess.Popen[bytes], request: Mapping[str, Any]) -> Any:
    count, began = request["count"], time.monotonic()
    if "pings" not in request:
        probe.wait(lambda: len(probe.heard[0]) > count + 1)
        return {"delays": (np.diff(list(probe.heard[0])[1:]) / 1e6).tolist()}
    messages = [native_image(Header(), image) for image in np.load(request["pings"])]
    messages += messages[::-1]
    while not all(probe.heard):
        if node.poll() is not None or time.monotonic() > began + _PATIENCE:
            raise SonarError("the node stopped, or gave no answer")
        probe.send(messages)
        probe.wait(lambda: all(probe.heard), time.monotonic() + 0.1)
    first = min(probe.heard[0].values()) - began
    if rate := request.get("rate"):
        probe.wait(bool, time.monotonic() + 0.5)
        before, start = _usage(node.pid)[1], time.monotonic()
        delays = probe.stream(messages, count, rate)
    else:
        probe.ask(messages)
        before, start = _usage(node.pid)[1], time.monotonic()
        delays = [probe.ask(messages) for _ in range(count)]
    megabytes, after = _usage(node.pid)
    usage = {"megabytes": megabytes, "cores": (after - before) / (time.monotonic() - start)}
    return {"first": 1000 * first, "delays": [1000 * each for each in delays], **usage}


def _run() -> None:
    request = json.loads(sys.argv[1])
    os.environ.update(loopback_settings(), ROS_DOMAIN_ID=str(215 + os.getpid() % 18))
    environment = dict(os.environ)
    if "profile" in request:  # It is the driver's alone.
        os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"] = request["profile"]
    rclpy.init()
    probe = _Probe(request["program"], request.get("reliable", True))
    flags = [
        word for pair in request["parameters"].items() for word in ("-p", "{}:={}".format(*pair))
    ]
    flags += "-r", f"__ns:={probe.node.get_namespace()}"
    program = request["program"]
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
    sys.exit(guarded("probe", _run))
