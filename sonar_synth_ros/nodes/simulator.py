"""`simulator_node`: flies a sonar over a seabed, and publishes pings and their ground truth."""

from __future__ import annotations

import math

import numpy as np
from rclpy.duration import Duration
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from vision_msgs.msg import Detection2DArray

from ..options import SimulatorNodeOptions
from ..sim.survey import survey
from ..sonar import Annotation, Detection, Ping
from .messages import detections_message, image_message
from .running import SonarNode, spin


def _as_detection(ping: Ping, truth: Annotation) -> Detection:
    x0, y0, x1, y1 = truth.box
    range_m, bearing = ping.geometry.locate((x0 + x1) / 2, (y0 + y1) / 2)
    assert bearing is not None
    return Detection(
        truth.label, float(truth.visibility), truth.box, range_m, math.degrees(bearing)
    )


class SimulatorNode(SonarNode):
    def __init__(self) -> None:
        super().__init__("simulator_node")
        self._options = self.declare_options(SimulatorNodeOptions)
        self._survey = survey(self._options)
        self._next = next(self._survey)
        self._sent = 0
        self._image = self.create_publisher(Image, "image", 5)
        self._truth = self.create_publisher(Detection2DArray, "ground_truth", 10)
        self._truth_mask = self.create_publisher(Image, "ground_truth_mask", 5)
        self.create_timer(1 / self._options.rate, self._ping)

    def _ping(self) -> None:
        header = Header(stamp=self.get_clock().now().to_msg(), frame_id=self._options.frame_id)
        ping, annotations = self._next.ping, self._next.annotations
        mask = np.zeros_like(ping.image)
        for number, truth in enumerate(annotations, 1):
            mask[truth.full_mask(mask.shape)] = number
        self._image.publish(image_message(header, ping.image))
        self._truth.publish(
            detections_message(header, (_as_detection(ping, a) for a in annotations))
        )
        self._truth_mask.publish(image_message(header, mask))
        self._sent += 1
        if self._sent == self._options.pings:
            for publisher in (self._image, self._truth, self._truth_mask):
                publisher.wait_for_all_acked(Duration(seconds=1))
            self.finished = True
        else:
            self._next = next(self._survey)


def main() -> None:
    spin(SimulatorNode)
