"""Runs `make demo`, in which the simulator node feeds the detector node in another process."""

import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2DArray

from ..errors import SonarError, run_main
from ..messages.decode.detections import read_detections
from ..outputs.overlay import write_animation
from ..outputs.records import describe
from ..settings.options import DEMO_SEED, SimulatorNodeOptions
from .running import SonarNode, spin

# The demo ends after this many pings, and fails if they take longer than this many seconds.
_PINGS, _TIME_LIMIT = 100, 180


class _Viewer(SonarNode):
    """Starts the detector and then the simulator, prints the detections and keeps the overlays."""

    def __init__(self, stack: ExitStack, overlays: list[np.ndarray]) -> None:
        super().__init__("demo", namespace="sonar")
        self._stack, self._overlays = stack, overlays
        self._deadline = time.monotonic() + _TIME_LIMIT
        self._count = 0
        self._children: list[subprocess.Popen[bytes]] = []
        self.create_subscription(Detection2DArray, "detections", self._print, 10)
        self.create_subscription(Image, "overlay", self._keep, 10)
        self.create_timer(0.1, self._supervise)
        names = ("fov", "range_min", "range_max")
        geometry = (f"{name}:={getattr(SimulatorNodeOptions, name)}" for name in names)
        self._start("detector_node", "topic:=image", *geometry)

    def _start(self, program: str, *parameters: str) -> None:
        flags = [word for parameter in parameters for word in ("-p", parameter)]
        path = Path(sys.executable).with_name(program)
        child = subprocess.Popen([path, "--ros-args", "-r", "__ns:=/sonar", *flags])
        self._children.append(self._stack.enter_context(child))
        self._stack.callback(child.terminate)

    def _supervise(self) -> None:
        """Starts the simulator once the detector is up.

        Fails if a node stops, or if time runs out.
        """
        if any(child.poll() for child in self._children):
            raise SonarError("a node stopped: its own message is above")
        if time.monotonic() > self._deadline:
            raise SonarError(f"only {self._count} pings came through in {_TIME_LIMIT} s")
        if len(self._children) == 1 and self.count_publishers("overlay"):
            print("starting the simulator; its first run compiles the renderer", flush=True)
            self._start("simulator_node", f"seed:={DEMO_SEED}")

    def _print(self, message: Detection2DArray) -> None:
        print(f"ping {self._count}: {describe(read_detections(message))}", flush=True)
        self._count += 1

    def _keep(self, message: Image) -> None:
        self._overlays.append(np.asarray(message.data).reshape(message.height, message.width, 3))
        self.finished = len(self._overlays) >= _PINGS


def _run() -> None:
    overlays: list[np.ndarray] = []
    with ExitStack() as stack:
        spin(lambda: _Viewer(stack, overlays))
    if overlays:
        print(f"wrote {write_animation(Path('out'), overlays, SimulatorNodeOptions.rate)}")


if __name__ == "__main__":
    sys.exit(run_main("demo", _run))
