"""`detector_node`: pings in; contacts, tracks, echoes and health out."""

from __future__ import annotations

from collections.abc import Collection

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus

from ..detect import Detector, Model
from ..io.messages import header_message
from ..options import DetectorNodeOptions
from ..sonar import Geometry, UnknownLayout
from ..sonar.geometry import UNKNOWN_LAYOUT, missing_settings
from ..track import Space, Track, Tracker, Viewpoint
from .health import Health, status_message
from .lifecycle import ManagedNode
from .outlets import Outlets
from .poses import LivePoses
from .running import spin, steady_timer
from .source import Arrival, PingSource
from .throttle import Throttle

_GEOMETRY = {"fov", "range_min", "range_max"}
# Seconds between lists of tracks, and between diagnostics.
_TRACKS_PERIOD, _HEALTH_PERIOD = 0.5, 1.0


class _Spell:
    """The work of the node, from its activation to its deactivation."""

    def __init__(self, node: DetectorNode) -> None:
        self._node, self._health = node, Health()
        self._layout: tuple[type, list[str]] | None = None
        self._unlisted: tuple[Viewpoint, tuple[Space, list[Track]]] | None = None
        self._count = 0
        self._warn = Throttle(node.get_logger().warning)
        options = node.options
        self.source = PingSource(node, options.topic, options, self._serve, node.poses.follow)
        self._timer = steady_timer(node, _TRACKS_PERIOD, self._list_tracks)

    def close(self) -> None:
        self._node.destroy_timer(self._timer)
        self.source.close()

    def _serve(self, arrival: Arrival) -> None:
        node, header = self._node, arrival.header
        assert node.detector
        result = node.detector(node.poses.upright(arrival))
        place = node.poses.place(arrival)
        viewpoint = Viewpoint(arrival.stamp, header.frame_id, arrival.aperture, place, self._count)
        tracked = node.tracker(result.ping, result.detections, viewpoint, result.faint)
        node.outlets.detections(header, result, tracked)
        self._health.answered(arrival, node.get_clock().now().nanoseconds)
        node.outlets.views(header, result, tracked)
        self._count += 1
        self._unlisted = viewpoint, node.tracker.listing()
        self._announce(result.ping.geometry)

    def _announce(self, geometry: Geometry) -> None:
        if (layout := (type(geometry), missing_settings(geometry))) == self._layout:
            return
        self._layout, log = layout, self._node.get_logger()
        if not isinstance(geometry, UnknownLayout):
            name = type(geometry).__name__.removesuffix("Geometry").lower()
            log.info(f"the pings are {name}, with the near edge at the {geometry.near}")
        if unknown := self._unknown():
            log.warning(unknown)

    def _unknown(self) -> str | None:
        missing = self._layout and self._layout[1]
        if missing == ["layout"]:
            return f"positions are unknown (NaN): {UNKNOWN_LAYOUT.replace('--', '')}"
        return f"positions are unknown (NaN): set {', '.join(missing)}" if missing else None

    def _list_tracks(self) -> None:
        if self._unlisted is None or self._node.detector is None:
            return
        viewpoint, (space, tracks) = self._unlisted
        if not space.is_world:  # These go stale with their ping.
            self._unlisted = None
        if space.is_metric:
            wanted = [track for track in tracks if track.label in self._node.detector.classes]
            self._node.outlets.tracks(header_message(viewpoint.stamp or 0, space.frame_id), wanted)

    def status(self) -> DiagnosticStatus:
        node = self._node
        assert node.detector
        findings, values = self._health.check(self.source, node.options.silence)
        problems = node.poses.problems if self._count else []
        for problem in problems:
            self._warn(problem)
        findings += [(DiagnosticStatus.WARN, each) for each in (*problems, self._unknown()) if each]
        space = node.tracker.space
        values |= {
            "model": node.options.model,
            "device": node.detector.device,
            "tracking_frame": space.frame_id if space else "",
            "tracks": len(node.tracker.confirmed),
        }
        status = status_message(findings, values)
        status.hardware_id = self.source.follower.topic or ""
        return status


class DetectorNode(ManagedNode):
    def __init__(self) -> None:
        super().__init__("detector_node")
        self.options = self.declare_options(DetectorNodeOptions, self._change)
        self.detector: Detector | None = None
        self._spell: _Spell | None = None
        self.outlets, self.tracker = Outlets(self), Tracker(self.options)
        self.poses = LivePoses(self, self.options)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        steady_timer(self, _HEALTH_PERIOD, self._diagnose)
        if self.options.autostart:
            self.bring_up()

    def _loaded(self, options: DetectorNodeOptions) -> Detector:
        detector = Detector(options)
        detector.warm_up()
        classes = ", ".join(detector.classes)
        self.get_logger().info(f"model {options.model} finds {classes}, on {detector.device}")
        return detector

    def load(self) -> None:
        self.detector = self._loaded(self.options)
        self.outlets.labels(self.detector)

    def unload(self) -> None:
        self.detector = None
        self.tracker.reset()

    def start(self) -> None:
        self._spell = _Spell(self)

    def stop(self) -> None:
        if self._spell:
            self._spell.close()
        self._spell = None

    def _change(self, options: DetectorNodeOptions, names: Collection[str]) -> None:
        """Nothing changes unless all of it can. Naming the same model again reloads it."""
        if self.detector is None:
            Model.load(options.model).chosen(options.classes)
        else:
            make = self._loaded if "model" in names else self.detector.with_options
            self.detector = make(options)
            self.outlets.labels(self.detector)
        self.options = self.tracker.options = options
        if self._spell and _GEOMETRY.intersection(names):
            self._spell.source.decoder.adopt(options)

    def _diagnose(self) -> None:
        if self._spell:
            status = self._spell.status()
        else:
            state = "inactive" if self.detector else "not configured"
            status = status_message([(DiagnosticStatus.WARN, f"{state}: not detecting")], {})
        status.name = self.get_fully_qualified_name()
        report = DiagnosticArray(status=[status])
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)


def main() -> None:
    spin(DetectorNode)
