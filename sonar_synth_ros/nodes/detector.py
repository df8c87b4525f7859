"""Implements `detector_node`, which turns pings into detections, masks, tracks and diagnostics."""

from __future__ import annotations

from collections.abc import Collection

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus

from ..messages.encode.fields import header_message
from ..pipeline import Pipeline
from ..settings.options import DetectorNodeOptions
from ..sonar import Frame, Geometry, UnknownLayout
from ..sonar.geometry import unknown_positions
from ..track import Track
from ..track.tracks import ReferenceFrame
from .health import Health, status_message
from .inputs.poses import LivePoses
from .inputs.source import PingSource
from .lifecycle import ManagedNode
from .publishers import Publishers
from .running import spin, steady_timer
from .throttle import Throttle

_GEOMETRY = {"fov", "range_min", "range_max"}
# The periods at which tracks and diagnostics are published, in seconds.
_TRACKS_PERIOD, _HEALTH_PERIOD = 0.5, 1.0


class _Activation:
    """Does the node's work between one activation and the next deactivation."""

    def __init__(self, node: DetectorNode) -> None:
        self._node, self._health = node, Health()
        self._layout: type | None = None
        self._advice: str | None = None
        self._latest_tracks: tuple[int, tuple[ReferenceFrame, list[Track]]] | None = None
        """The latest ping's stamp and the tracks after it, which the timer publishes."""
        self._warn = Throttle(node.get_logger().warning)
        options = node.options
        self.source = PingSource(node, options.topic, options, self._process, node.poses.follow)
        self._timer = steady_timer(node, _TRACKS_PERIOD, self._publish_tracks)

    def close(self) -> None:
        """Stops reading pings and publishing tracks."""
        self._node.destroy_timer(self._timer)
        self.source.close()

    def _process(self, frame: Frame) -> None:
        """Runs the pipeline on one frame and publishes the result, on the source's own thread."""
        node = self._node
        result = node.pipeline(frame)
        node.outputs.publish_detections(result)
        self._health.record(result, node.get_clock().now().nanoseconds)
        node.outputs.publish_visualisations(result)
        self._latest_tracks = frame.stamp or 0, node.pipeline.tracker.listing()
        self._log_geometry(result.ping.geometry)

    def _log_geometry(self, geometry: Geometry) -> None:
        """Logs how the pings are read, each time that changes."""
        layout, advice = type(geometry), unknown_positions(geometry, as_flags=False)
        if (layout, advice) == (self._layout, self._advice):
            return
        self._layout, self._advice, log = layout, advice, self._node.get_logger()
        if layout is not UnknownLayout:
            name = layout.__name__.removesuffix("Geometry").lower()
            log.info(f"the pings are {name}, with the near edge at the {geometry.near}")
        if advice:
            log.warning(advice)

    def _publish_tracks(self) -> None:
        if self._latest_tracks is None:
            return
        stamp, (reference, tracks) = self._latest_tracks
        if not reference.is_world:  # Tracks in the sonar's frame go stale with their ping.
            self._latest_tracks = None
        if reference.is_metric:
            classes = self._node.pipeline.detector.classes
            wanted = [track for track in tracks if track.label in classes]
            self._node.outputs.publish_tracks(header_message(stamp, reference.frame_id), wanted)

    def status(self) -> DiagnosticStatus:
        """Returns the node's diagnostic status, and logs any problem with its poses."""
        node = self._node
        levels, values = self._health.check(self.source, node.options.silence)
        problems = node.poses.problems if self._layout else []
        for problem in problems:
            self._warn(problem)
        levels += [(DiagnosticStatus.WARN, each) for each in (*problems, self._advice) if each]
        reference = node.pipeline.tracker.reference
        values |= {
            "model": node.options.model,
            "device": node.pipeline.detector.device,
            "tracking_frame": reference.frame_id if reference else "",
            "tracks": len(node.pipeline.tracks),
        }
        status = status_message(levels, values)
        status.hardware_id = self.source.follower.topic or ""
        return status


class DetectorNode(ManagedNode):
    """The lifecycle node that runs the pipeline on a sonar topic.

    Configuring it loads the model, and activating it subscribes to the pings. With `autostart` it
    does both at once.
    """

    def __init__(self) -> None:
        super().__init__("detector_node")
        self.options = self.declare_options(DetectorNodeOptions, self._change)
        warn = Throttle(self.get_logger().warning)
        self.pipeline = Pipeline(self.options, warn=warn, load=False)
        self._activation: _Activation | None = None
        self.outputs = Publishers(self)
        self.poses = LivePoses(self, self.pipeline.navigator, self.options)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        steady_timer(self, _HEALTH_PERIOD, self._publish_diagnostics)
        if self.options.autostart:
            self.bring_up()

    def load(self, options: DetectorNodeOptions | None = None) -> None:
        """Loads the model of the given options, or of the node's own, and publishes its classes."""
        self.pipeline.load(options)
        detector = self.pipeline.detector
        name, classes = detector.options.model, ", ".join(detector.classes)
        self.get_logger().info(f"model {name} finds {classes}, on {detector.device}")
        self.outputs.publish_labels(detector)

    def unload(self) -> None:
        """Releases the model."""
        self.pipeline.unload()

    def start(self) -> None:
        """Subscribes to the pings, and starts detecting."""
        self._activation = _Activation(self)

    def stop(self) -> None:
        """Stops detecting, if the node is active."""
        if self._activation:
            self._activation.close()
        self._activation = None

    def _change(self, options: DetectorNodeOptions, names: Collection[str]) -> None:
        """Applies new options, of which `names` were set, either wholly or not at all.

        Setting `model` reloads the model, even if its name is the same.
        """
        if self.pipeline.is_loaded and "model" in names:
            self.load(options)
        else:
            self.pipeline.configure(options)
            if self.pipeline.is_loaded:
                self.outputs.publish_labels(self.pipeline.detector)
        self.options = options
        if self._activation and _GEOMETRY.intersection(names):
            self._activation.source.decoder.set_options(options)

    def _publish_diagnostics(self) -> None:
        if self._activation:
            status = self._activation.status()
        else:
            state = "inactive" if self.pipeline.is_loaded else "not configured"
            status = status_message([(DiagnosticStatus.WARN, f"{state}: not detecting")], {})
        status.name = self.get_fully_qualified_name()
        report = DiagnosticArray(status=[status])
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)


def main() -> None:
    """Runs the node until it is signalled to stop."""
    spin(DetectorNode)
