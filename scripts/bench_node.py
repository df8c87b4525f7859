"""Times `detector_node` through DDS: 1024x512 pings at a fixed rate, from another process."""

from __future__ import annotations

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from vision_msgs.msg import Detection2DArray

from sonar_synth_ros.nodes.messages import image_message
from sonar_synth_ros.sim import SimConfig, Simulator

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))
from ros_support import Rig, header


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rate", type=float, default=20)
    parser.add_argument("--pings", type=int, default=400)
    args = parser.parse_args()
    os.environ["ROS_DOMAIN_ID"] = str(30 + os.getpid() % 70)
    simulator = Simulator(SimConfig(bins=1024, beams=512, fov=130, range=(0, 10)))
    images = [simulator.ping(seed).ping.image for seed in range(8)]
    with tempfile.TemporaryDirectory() as folder, Rig(folder) as rig:
        node = rig.start("detector_node", device="cpu", fov=130, range_min=0, range_max=10)
        heard = rig.listen(
            "detections", Detection2DArray, lambda each: (each.header.stamp.sec, time.monotonic())
        )
        masks = rig.listen("cfar_mask", keep=lambda each: each.header.stamp.sec)
        publisher = rig.publisher(heard, image_message(header(0), images[0]))
        masks.clear()
        process, sent, start = psutil.Process(node.pid), [], time.monotonic()
        process.cpu_percent()
        for index in range(args.pings):
            message = image_message(header(index), images[index % len(images)])
            sent.append(time.monotonic())
            publisher.publish(message)
            rig.spin(start + (index + 1) / args.rate - time.monotonic())
        load = process.cpu_percent()
        rig.spin(0.5)
        median, high = np.quantile([1000 * (at - sent[index]) for index, at in heard], (0.5, 0.95))
        print(
            f"detector_node, 1024x512 at {args.rate:g} Hz, reliable\n"
            f"  {len(heard)} of {args.pings} pings answered, {len(masks)} masks\n"
            f"  latency {median:.1f} ms at the median, {high:.1f} ms at 95%\n"
            f"  {process.memory_info().rss / 1e6:.0f} MB, {load:.0f}% of one core"
        )


if __name__ == "__main__":
    main()
