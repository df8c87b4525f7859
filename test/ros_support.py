"""Real nodes in processes of their own, and a client to talk to them."""

import itertools
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import rclpy
from producers import ROS2, filled
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from support import need
from vision_msgs.msg import Detection2DArray

from sonar_synth_ros.nodes.messages import installed_class

_numbers = itertools.count()


def ros_message(kind, fields):
    """The real class of a producer's message, by way of its bytes."""
    need(installed_class(kind), f"{kind}: set SONAR_DRIVER_MESSAGES=1")
    data = bytes(ROS2.serialize_cdr(filled(ROS2, kind, fields), kind))
    return deserialize_message(data, installed_class(kind))


def header(seconds):
    made = Header(frame_id="head")
    made.stamp.sec = seconds
    return made


class Rig(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.namespace = f"/rig{os.getpid()}_{next(_numbers)}"
        self._log = Path(folder) / "nodes.log"
        context = rclpy.Context()
        context.init()
        self.callback(context.shutdown)
        self.node = rclpy.create_node("client", namespace=self.namespace, context=context)
        self.callback(self.node.destroy_node)
        self._executor = SingleThreadedExecutor(context=context)
        self._executor.add_node(self.node)

    @property
    def log(self):
        return self._log.read_text() if self._log.exists() else ""

    def run(self, command, **settings):
        with self._log.open("a") as log:
            # A shell's background jobs ignore SIGINT, and their children would too.
            interruptible = ["env", "--default-signal=INT", *command]
            process = subprocess.Popen(interruptible, stdout=log, stderr=log, **settings)
        self.callback(self.stop, process)
        return process

    def start(self, program, **parameters):
        flags = [word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")]
        path = Path(sys.executable).with_name(program)
        return self.run([path, "--ros-args", "-r", f"__ns:={self.namespace}", *flags])

    @staticmethod
    def stop(process):
        family = psutil.Process(process.pid).children(True) if process.poll() is None else []
        process.send_signal(signal.SIGINT)
        try:
            return process.wait(20)
        finally:
            for each in (process, *family):
                with suppress(psutil.NoSuchProcess):
                    each.kill()

    def spin(self, seconds):
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self._executor.spin_once(left)

    def wait(self, condition, seconds=60):
        end = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < end, f"timed out; the nodes said:\n{self.log}"
            self._executor.spin_once(0.01)

    def listen(self, topic, kind=Image, keep=lambda message: message):
        heard = []
        self.node.create_subscription(kind, topic, lambda message: heard.append(keep(message)), 100)
        return heard

    def detections(self):
        return self.listen("detections", Detection2DArray)

    def publisher(self, heard, message, topic="image", reliable=True):
        """One that is known to reach the detector, and whose answers are known to reach `heard`."""
        policy = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        qos = QoSProfile(depth=10, reliability=policy)
        publisher = self.node.create_publisher(type(message), topic, qos)
        heard.clear()

        def answered():
            publisher.publish(message)
            self.spin(0.2)
            return heard

        self.wait(answered)
        self.spin(0.5)
        heard.clear()
        return publisher

    def ask(self, publisher, message, heard):
        count = len(heard)
        publisher.publish(message)
        self.wait(lambda: len(heard) > count)
        return heard[-1]
