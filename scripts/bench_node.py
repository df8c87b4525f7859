"""Times `detector_node` through DDS: 1024x512 pings at a fixed rate, from another process."""

from __future__ import annotations

import argparse
import itertools
import os
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2DArray

from sonar_synth_ros.io.decoder import stamp_of
from sonar_synth_ros.nodes.messages import image_message
from sonar_synth_ros.options import SimulatorNodeOptions
from sonar_synth_ros.sim.survey import survey

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))
from ros_support import Rig, header

_GEOMETRY: dict[str, Any] = {"fov": 130, "range_min": 0.5, "range_max": 10}
_PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rate", type=float, default=40)
    parser.add_argument("--pings", type=int, default=1200)
    parser.add_argument("--best-effort", action="store_true")
    parser.add_argument("--model", default="fast")
    parser.add_argument("--threads", type=int, default=0)
    args = parser.parse_args()
    os.environ["ROS_DOMAIN_ID"] = str(30 + os.getpid() % 70)
    frames = survey(SimulatorNodeOptions(bins=1024, beams=512, rate=40, **_GEOMETRY))
    messages = [image_message(header(0), each.ping.image) for each in itertools.islice(frames, 40)]
    messages += messages[::-1]
    with tempfile.TemporaryDirectory() as folder, Rig(folder) as rig:
        policy = ReliabilityPolicy.BEST_EFFORT if args.best_effort else ReliabilityPolicy.RELIABLE
        publisher = rig.node.create_publisher(
            Image, "image", QoSProfile(depth=10, reliability=policy)
        )
        heard = rig.listen(
            "detections", Detection2DArray, lambda each: (stamp_of(each), time.monotonic())
        )
        masks = rig.listen("cfar_mask", keep=stamp_of)
        sent: dict[int, float] = {}

        def publish(index: int, start: float) -> None:
            message = messages[index % len(messages)]
            message.header = header(1 + len(sent) / args.rate)
            sent[stamp_of(message)] = time.monotonic()
            publisher.publish(message)
            rig.spin(start + (index + 1) / args.rate - time.monotonic())

        settings = {"topic": "image", "model": args.model, "threads": args.threads, **_GEOMETRY}
        profile = os.environ.pop(_PROFILE, None)  # It is the driver's alone.
        began = time.monotonic()
        process = psutil.Process(rig.start("detector_node", device="cpu", **settings).pid)
        while not heard:
            assert time.monotonic() < began + 60, rig.log
            publish(len(sent), began)
        first, unmeasured = heard[0][1] - began, max(sent)
        process.cpu_percent()
        start = time.monotonic()
        for index in range(args.pings):
            publish(index, start)
        load = process.cpu_percent()
        rig.spin(0.5)
        delays = [1000 * (at - sent[stamp]) for stamp, at in heard if stamp > unmeasured]
        median, high = np.quantile(delays, (0.5, 0.95))
        status = Path(f"/proc/{process.pid}/status").read_text()
        peak = int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
        offer = "best effort" if args.best_effort else "reliable"
        print(
            f"detector_node, 1024x512 at {args.rate:g} Hz, {offer}"
            f"{', with a Fast DDS profile' * bool(profile)}\n"
            f"  {len(delays)} of {args.pings} pings answered ({len(delays) / args.pings:.1%}), "
            f"{sum(stamp > unmeasured for stamp in masks)} masks\n"
            f"  latency {median:.1f} ms at the median, {high:.1f} ms at 95%\n"
            f"  first detections {first:.2f} s after the process started\n"
            f"  {peak:.0f} MB at the peak, {load:.0f}% of one core"
        )


if __name__ == "__main__":
    main()
