"""Counts the 1024x512 pings that reach `detector_node` and come back, by the publisher's QoS."""

from __future__ import annotations

import os
import sys
import tempfile
from pathlib import Path

import numpy as np

from sonar_synth_ros.nodes.messages import image_message

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))
from ros_support import Rig, header

_PINGS, _RATE = 200, 20


def main() -> None:
    os.environ["ROS_DOMAIN_ID"] = str(30 + os.getpid() % 70)
    image = np.random.default_rng(0).integers(1, 256, (1024, 512), np.uint8)
    for reliable in (True, False):
        with tempfile.TemporaryDirectory() as folder, Rig(folder) as rig:
            rig.start("detector_node", device="cpu", layout="polar")
            heard, message = rig.detections(), image_message(header(0), image)
            publisher = rig.publisher(heard, message, reliable=reliable)
            for _ in range(_PINGS):
                publisher.publish(message)
                rig.spin(1 / _RATE)
            rig.spin(0.5)
            print(f"{'reliable' if reliable else 'best effort'}: {len(heard)} of {_PINGS} pings")


if __name__ == "__main__":
    main()
