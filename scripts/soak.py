"""Abuses `detector_node` for a long time, and fails on a crash, a stale answer or a leak.

The publisher restarts, changes its QoS, range and clock, bursts at 200 Hz, and damages 1% of its
pings. Every ping shows one tyre, whose range tells which ping an answer came from.
"""

import argparse
import copy
import itertools
import os
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import psutil
import rclpy
from nav_msgs.msg import Odometry
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import PointCloud2
from vision_msgs.msg import Detection2DArray, Detection3DArray
from visualization_msgs.msg import MarkerArray

from sonar_synth_ros.messages.decode.decoder import stamp_of
from sonar_synth_ros.messages.decode.detections import read_detections
from sonar_synth_ros.messages.definitions import PROJECTED
from sonar_synth_ros.messages.encode.fields import header_message
from sonar_synth_ros.messages.encode.pings import projected_message
from sonar_synth_ros.messages.typestore import serialize
from sonar_synth_ros.nodes.messages import installed_class
from sonar_synth_ros.sonar import Z_FORWARD, Ping, PolarGeometry

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))
from ros_support import Rig, header
from support import SENSOR, tyre_ping

# In seconds: the life of a publisher, the time between changes of range, the length of a burst,
# and the longest that an answer may take.
_LIFE, _RANGE_PERIOD, _BURST, _MAX_AGE = 40.0, 10.0, 1.0, 2.0
# A burst's rate in Hz, the share of pings that are damaged, the share of the run that is warm-up,
# and the share by which memory may grow after that.
_BURST_RATE, _DAMAGED, _WARM_UP, _MAX_GROWTH = 200, 0.01, 0.1, 0.05
_TYRE_RANGE = 4.0


class _Sent(NamedTuple):
    at: float
    tyre_range: float
    is_damaged: bool


def _message(rng: np.random.Generator) -> tuple[Any, float]:
    """Returns a ping's message with a random range and size, and its tyre's range in metres."""
    scale, bins = rng.uniform(0.7, 1.3), int(rng.integers(300, 600))
    image = cv2.resize(tyre_ping().ping.image, (SENSOR.beams, bins))
    window = scale * SENSOR.window[0], scale * SENSOR.window[1]
    ping = Ping(image, PolarGeometry.even(image.shape, fov=SENSOR.fov, window=window))
    return projected_message(None, ping), scale * _TYRE_RANGE


def _damaged(message: Any, rng: np.random.Generator) -> bytes:
    """Returns a message's bytes, with one of five faults chosen at random."""
    message, fault = copy.deepcopy(message), rng.integers(5)
    if fault == 0:
        message.image.data = message.image.data[:-7]
    elif fault == 1:
        message.ranges[rng.integers(100)] = np.nan
    elif fault == 2:
        message.image.dtype = 99
    elif fault == 3:
        message.beam_directions, message.direction_count = [], 0
    data = serialize(PROJECTED, message)
    return data[: rng.integers(8, len(data) - 1000)] if fault == 4 else data


def _schedule(rate: float, rng: np.random.Generator) -> Iterator[float]:
    """Yields the times of one publisher's pings in seconds, with one burst among them."""
    at, burst = 0.0, rng.uniform(5, _LIFE - 5)
    while at < _LIFE:
        yield at
        at += 1 / (_BURST_RATE if burst <= at < burst + _BURST else rate)


class _Soak:
    """Publishes pings to a detector node, and counts its answers and its faults."""

    def __init__(self, rig: Rig, args: argparse.Namespace) -> None:
        self._rig, self._rate, self._rng = rig, args.rate, np.random.default_rng(args.seed)
        self._sent: dict[int, _Sent] = {}
        self._last_answered = self.oldest = 0.0
        self.counts, self.faults = Counter[str](), Counter[str]()
        self.node = rig.start("detector_node", topic="ping", model=args.model, threads=1)
        self._odometry = rig.node.create_publisher(Odometry, "odometry", 10)
        rig.node.create_subscription(Detection2DArray, "detections", self._check, 100)
        others = {"cfar_points": PointCloud2, "markers": MarkerArray, "tracks": Detection3DArray}
        for topic, kind in others.items():
            rig.node.create_subscription(kind, topic, lambda _: None, 1, raw=True)
        self.health = rig.health()

    def _check(self, answer: Detection2DArray) -> None:
        self.counts["answered"] += 1
        if (sent := self._sent.pop(stamp_of(answer), None)) is None:
            self.faults["answered twice, or with a stamp of its own"] += 1
            return
        found = [each for each in read_detections(answer, Z_FORWARD) if each.label == "tyre"]
        self.counts["with the tyre"] += bool(found)
        age = time.monotonic() - sent.at
        self.faults += Counter(
            {
                "answered a damaged ping": sent.is_damaged,
                "out of order": sent.at < self._last_answered,
                "too old": age > _MAX_AGE,
                "another ping's range": bool(found)
                and abs((found[0].range_m or 0) / sent.tyre_range - 1) > 0.04,
            }
        )
        self._last_answered, self.oldest = sent.at, max(self.oldest, age)

    def live(self, life: int) -> None:
        """Runs the publisher numbered `life`, as a DDS participant of its own.

        Every tenth publisher sets the clock back.
        """
        context = rclpy.Context()
        context.init()
        node = rclpy.create_node("sonar", namespace=self._rig.namespace, context=context)
        policy = ReliabilityPolicy.BEST_EFFORT if life % 3 == 2 else ReliabilityPolicy.RELIABLE
        qos = QoSProfile(depth=5, reliability=policy)
        publisher = node.create_publisher(installed_class(PROJECTED), "ping", qos)
        epoch = 10**6 - 1000 * (life // 10) + (_LIFE + 1) * (life % 10)
        start, interval, answered = time.monotonic(), None, self.counts["answered"]
        for at in _schedule(self._rate, self._rng):
            self._rig.spin(start + at - time.monotonic())
            if interval != at // _RANGE_PERIOD:
                interval, (message, tyre_range) = at // _RANGE_PERIOD, _message(self._rng)
                self.counts["range changes"] += 1
            pose = Odometry(header=header(epoch + at, "odom"), child_frame_id="head")
            pose.pose.pose.position.x = 20.0 * self.counts["range changes"]
            self._odometry.publish(pose)
            stamp = stamp_of(pose)
            message.header = header_message(stamp, "head")
            is_damaged = self._rng.random() < _DAMAGED
            data = _damaged(message, self._rng) if is_damaged else serialize(PROJECTED, message)
            self._sent[stamp] = _Sent(time.monotonic(), tyre_range, is_damaged)
            publisher.publish(data)
            self.counts.update(sent=1, damaged=is_damaged)
        self.counts["restarts"] += 1
        self.faults += Counter({"a publisher went unheard": answered == self.counts["answered"]})
        node.destroy_node()
        context.shutdown()


def main() -> int:
    """Runs the soak test, and returns 1 if the node had a fault, failed or leaked memory."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--rate", type=float, default=5, help="pings a second between bursts")
    parser.add_argument("--model", default="fast")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    os.environ["ROS_DOMAIN_ID"] = str(30 + os.getpid() % 70)
    with tempfile.TemporaryDirectory() as folder, Rig(folder) as rig:
        soak, sizes = _Soak(rig, args), []
        start = time.monotonic()
        for life in itertools.count():
            soak.live(life)
            if soak.node.poll() is not None:
                sys.exit(f"the node crashed:\n{rig.log[-2000:]}")
            sizes.append(psutil.Process(soak.node.pid).memory_info().rss / 1e6)
            minutes = (time.monotonic() - start) / 60
            print(f"{minutes:5.1f} min {sizes[-1]:6.1f} MB {dict(soak.faults) or ''}", flush=True)
            if minutes >= args.minutes:
                break
        warm = sizes[int(_WARM_UP * len(sizes)) :]
        growth, status = max(warm) / warm[0] - 1, rig.stop(soak.node)
        print(", ".join(f"{count} {name}" for name, count in soak.counts.items()))
        print("the node counted", {key: soak.health[-1][key] for key in ("dropped", "bad")})
        print(f"the oldest answer took {soak.oldest:.2f} s; exit status {status}")
        print(f"memory: {warm[0]:.1f} MB after warm-up, and at most {growth:.1%} more")
        return int(bool(soak.faults or status or growth > _MAX_GROWTH or "Traceback" in rig.log))


if __name__ == "__main__":
    sys.exit(main())
