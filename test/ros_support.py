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
from diagnostic_msgs.msg import DiagnosticArray
from producers import ROS2, filled
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from support import need
from vision_msgs.msg import Detection2DArray

from sonar_synth_ros.nodes.messages import installed_class

_numbers = itertools.count()
_LAUNCH = """
import sys
from ament_index_python import get_package_share_directory
from launch import LaunchDescription, LaunchService
from launch.actions import IncludeLaunchDescription

path = f"{get_package_share_directory('sonar_synth_ros')}/launch/{sys.argv[1]}"
print("launching", path, flush=True)
arguments = [word.split(":=") for word in sys.argv[2:]]
service = LaunchService(noninteractive=True)
include = IncludeLaunchDescription(path, launch_arguments=arguments)
service.include_launch_description(LaunchDescription([include]))
sys.exit(service.run())
"""


def launch_command(name, *arguments):
    """What `ros2 launch` does. The embedded ROS has `launch`, and lacks that verb."""
    return [sys.executable, "-c", _LAUNCH, name, *arguments]


def ros_message(kind, fields):
    """The real class of a producer's message, by way of its bytes."""
    need(installed_class(kind), f"{kind}: set SONAR_DRIVER_MESSAGES=1")
    data = bytes(ROS2.serialize_cdr(filled(ROS2, kind, fields), kind))
    return deserialize_message(data, installed_class(kind))


LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def header(seconds, frame_id="head"):
    made = Header(frame_id=frame_id)
    made.stamp.sec, made.stamp.nanosec = divmod(round(seconds * 1e9), 10**9)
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

    def start(self, program, below="", **parameters):
        flags = [word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")]
        path = Path(sys.executable).with_name(program)
        return self.run([path, "--ros-args", "-r", f"__ns:={self.namespace}{below}", *flags])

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

    def listen(self, topic, kind=Image, keep=lambda message: message, qos=100):
        heard = []
        self.node.create_subscription(kind, topic, lambda message: heard.append(keep(message)), qos)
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

    def call(self, kind, service, **fields):
        client = self.node.create_client(kind, service)
        self.wait(client.service_is_ready)
        # A service can be ready before it has discovered the way back.
        self.spin(0.2)
        future = client.call_async(kind.Request(**fields))
        self.wait(future.done)
        self.node.destroy_client(client)
        return future.result()

    def set(self, node="detector_node", **values):
        """All at once. Returns why they were refused, or None."""
        listed = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
        service = f"{node}/set_parameters_atomically"
        result = self.call(SetParametersAtomically, service, parameters=listed).result
        return None if result.successful else result.reason

    def health(self, node="detector_node"):
        """A list that gains a dictionary for each of the node's diagnostics."""
        reports = []

        def keep(message):
            for each in message.status:
                if each.name == f"{self.namespace}/{node}":
                    values = {pair.key: pair.value for pair in each.values}
                    reports.append(values | {"level": ord(each.level), "message": each.message})

        self.node.create_subscription(DiagnosticArray, "/diagnostics", keep, 100)
        return reports

    def ask(self, publisher, message, heard):
        count = len(heard)
        publisher.publish(message)
        self.wait(lambda: len(heard) > count)
        return heard[-1]
