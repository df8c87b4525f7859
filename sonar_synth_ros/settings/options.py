"""Declares the options of every command and node.

Each option is a flag, a node parameter and a launch argument.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, get_args

from ..errors import SonarError
from ..system.names import unknown_name
from .base import Settings, option
from .lists import parse_numbers, parse_scores
from .parsing import Limits, Natural, Share
from .presets import preset_values

# This seed gives a survey that passes both people and tyres in its first ten metres.
DEMO_SEED = 1
CfarKind = Literal["ca", "soca", "goca", "os"]
CFAR_KINDS = get_args(CfarKind)
LabelFormat = Literal["auto", "coco", "cvat", "voc", "labelme", "yolo", "masks"]
Device = Literal["auto", "cpu", "cuda"]
_DEVICE_HELP = "where the network runs; auto is cuda if present"
_TOPIC_HELP = "the topic to read; by default, the one sonar topic there is"


def _numbers(count: int) -> Callable[[str, str], str]:
    """Returns a check that a text holds this many numbers."""

    def check(name: str, text: str) -> str:
        if len(parse_numbers(text)) != count:
            raise SonarError(f"{name} is {count} numbers with commas, not {text!r}")
        return text

    return check


_Pair = Annotated[str, _numbers(2)]
_Range = Annotated[float, Limits(0, 1e4)]
_Edge = Literal["auto", "top", "bottom", "left", "right"]
_Side = Literal["port", "starboard"]


@dataclass(frozen=True)
class GeometryOptions(Settings):
    """The options that give geometry to a bare picture, which carries none of its own."""

    sonar: str | None = option(
        None, "a preset's name or YAML file, for the options that are not given"
    )
    layout: Literal["auto", "polar", "fan", "plain", "depth", "depth_ping"] = option(
        "auto",
        "ranges by beams (polar), a drawn sector (fan), an already metric picture (plain), or a "
        "depth camera's frame, taken as a base image (depth) or turned into a ping (depth_ping); "
        "auto tells from the picture, and gives no positions where it cannot",
    )
    near: _Edge = option("auto", "the edge closest to the sonar; auto is a fan's apex, else top")
    first_beam: _Side = option("port", "the side of a bare polar picture's first beam")
    mirror: bool = option(False, "swap port and starboard")
    transpose: bool = option(False, "swap the range and beam axes")
    fov: Annotated[float, Limits(5, 180)] | None = option(None, "horizontal aperture in degrees")
    range_min: _Range | None = option(None, "range of the near edge in metres")
    range_max: _Range | None = option(None, "range of the far edge in metres")

    apex: _Pair | None = option(None, "a drawn fan's apex as X,Y in pixels, where it is not found")
    radius: Annotated[float, Limits(8, 1e5)] | None = option(
        None, "pixels from that apex to the far range"
    )
    axes: Literal["auto", "body", "optical"] = option(
        "auto",
        "a bare picture's frame: X forward and Y to port (body), or Z forward and X to starboard "
        "(optical); auto is optical for a depth camera or a frame of that name",
    )

    def check(self) -> None:
        """Fills in the preset's values, and raises `SonarError` if the options conflict."""
        if values := preset_values(self.sonar):
            self._apply_preset(values)
        if (self.apex or self.radius) and not (self.apex and self.radius and self.fov):
            raise SonarError("a fan is stated by apex, radius and fov: give all three")
        if self.apex and self.layout not in ("auto", "fan"):
            raise SonarError(f"apex and radius state a fan, but layout is {self.layout}")
        if (self.range_min is None) != (self.range_max is None):
            raise SonarError("give both range_min and range_max, or neither")
        if self.window and self.window[0] >= self.window[1]:
            raise SonarError(f"range_min {self.range_min} is not below range_max {self.range_max}")

    def _apply_preset(self, values: dict[str, Any]) -> None:
        """Sets the options that were not given. A preset may also hold those of another node."""
        kinds = (DetectorNodeOptions, StyleNodeOptions)
        known = {each.name for kind in kinds for each in kind.declared()} | {"use_sim_time"}
        try:
            for name in (name for name in values if name not in known):
                raise SonarError(unknown_name("option", name, sorted(known)))
            self._assign({name: values[name] for name in values.keys() - self._given})
        except SonarError as error:
            raise SonarError(f"preset {self.sonar}: {error}") from None

    @property
    def window(self) -> tuple[float, float] | None:
        """The nearest and farthest range in metres, or None if they are not given."""
        if self.range_min is None or self.range_max is None:
            return None
        return self.range_min, self.range_max


@dataclass(frozen=True)
class DetectOptions(GeometryOptions):
    """The options of detection: the model, its thresholds and CFAR."""

    model: str = option("fast", "a shipped model's name, or a model folder")
    classes: str | None = option(
        None,
        "comma-separated classes to report; by default, all of the model's, with `object` for "
        "contacts that it cannot name",
    )
    min_score: Share = option(0.5, "lowest score to report")
    min_scores: str | None = option(
        None, "lowest scores by class, in place of min_score: person=0.3,object=0.7"
    )
    device: Device = option("auto", _DEVICE_HELP)
    threads: Annotated[int, Limits(0, 256)] = option(
        0, "the most cores to work on; 0 is up to four"
    )
    cfar: CfarKind = option("soca", "the kind of CFAR")
    cfar_false_alarm_rate: Annotated[float, Limits(1e-9, 0.5)] = option(
        0.1, "CFAR's false-alarm rate on noise; lower marks less"
    )

    def check(self) -> None:
        super().check()
        parse_scores(self.min_scores)


@dataclass(frozen=True)
class TrackOptions(DetectOptions):
    """The options of the whole pipeline, which add tracking and the sonar's pose to detection."""

    vertical_fov: Annotated[float, Limits(0.1, 90)] | None = option(
        None, "vertical aperture in degrees; by default the ping's own, or else 20"
    )
    track_evidence: Annotated[float, Limits(0, 1000)] = option(
        0.5, "what confirms a track, in pings of score 1; higher confirms fewer"
    )
    pose: Literal["auto", "tf", "odometry", "none"] = option(
        "auto", "what places the sonar in the world; auto is tf, or else odometry, or else none"
    )
    world_frame: str | None = option(None, "the frame to track in; by default, map, world or odom")
    odometry_topic: str | None = option(
        None, "the vehicle's Odometry; by default, the one there is"
    )
    fix_topic: str | None = option(
        None, "the NavSatFix for latitude and longitude; by default, the one there is"
    )
    vehicle_frame: str | None = option(
        None, "the frame of TF that mounting is on; by default, the vehicle's"
    )
    mounting: Annotated[str, _numbers(6)] | None = option(
        None,
        "the sonar on the vehicle as X,Y,Z,ROLL,PITCH,YAW in metres and degrees; by default, "
        "from TF",
    )


@dataclass(frozen=True)
class DetectorNodeOptions(TrackOptions):
    """The parameters of `detector_node`."""

    CHANGEABLE: ClassVar[set[str]] = {
        *("model", "classes", "min_score", "min_scores", "cfar", "cfar_false_alarm_rate"),
        *("track_evidence", "vertical_fov", "silence", "fov", "range_min", "range_max"),
    }
    """The parameters that may be set while the node runs."""

    topic: str | None = option(None, _TOPIC_HELP)
    autostart: bool = option(True, "become active at once, with no lifecycle manager")
    silence: Annotated[float, Limits(0.1, 3600)] = option(
        3.0, "seconds without a ping that /diagnostics calls an error"
    )


@dataclass(frozen=True)
class StyleOptions(GeometryOptions):
    """The options of style transfer."""

    style: str = option(
        "seabed", "a shipped style, a model FOLDER or FOLDER:NAME; NAME=0.7,OTHER=0.3 is a blend"
    )
    device: Device = option("auto", _DEVICE_HELP)


@dataclass(frozen=True)
class StyleNodeOptions(StyleOptions):
    """The parameters of `style_node`."""

    CHANGEABLE: ClassVar[set[str]] = {"style"}
    """The parameters that may be set while the node runs."""

    topic: str | None = option(None, _TOPIC_HELP)


@dataclass(frozen=True)
class SimulatorNodeOptions(Settings):
    """The options of a simulated survey, for `simulator_node` and `simulate --bag`."""

    fov: Annotated[float, Limits(25, 130)] = option(90.0, "horizontal aperture in degrees")
    range_min: Annotated[float, Limits(0, 200)] = option(0.5, "range of the first bin in metres")
    range_max: Annotated[float, Limits(0.5, 200)] = option(10.0, "range of the last bin in metres")
    beams: Annotated[int, Limits(16, 2048)] = option(512, "number of beams")
    bins: Annotated[int, Limits(32, 8192)] = option(512, "number of range bins")
    rate: Annotated[float, Limits(0.1, 200)] = option(10.0, "pings a second")
    speed: Annotated[float, Limits(0, 10)] = option(1.0, "the vehicle's speed in metres a second")
    targets: str = option("person,tyre", "comma-separated shapes, or NAME=MESH_FILE")
    seed: Natural = option(0, "chooses the scene")
    pings: Natural = option(0, "stop after this many pings; 0 never stops")
    frame_id: str = option("sonar", "the sonar's frame, X forward")
    style: str | None = option(None, "give the pings this style, as in `stylize`")
    message: Literal["image", "projected"] = option(
        "image", "the pings' type: Image, or ProjectedSonarImage with an Image beside it"
    )
    origin: _Pair | None = option(None, "LATITUDE,LONGITUDE of the start, to add a NavSatFix")
    bag: str | None = option(None, "also write the survey to this new folder")
    storage: Literal["mcap", "sqlite3"] = option("mcap", "the bag's format")

    def check(self) -> None:
        if self.origin and abs(parse_numbers(self.origin)[0]) > 89:
            raise SonarError(f"origin's latitude lies between -89 and 89, not {self.origin}")


@dataclass(frozen=True)
class HoloOceanNodeOptions(Settings):
    """The parameters of `holoocean_node`."""

    scenario: str | None = option(None, "a scenario's JSON file, or an installed name")
    sensor: str | None = option(
        None, "SENSOR or AGENT/SENSOR, where the scenario has several imaging sonars"
    )
    replay: str | None = option(
        None, "a .npy or .npz file of saved pings, to publish in the simulator's place"
    )
    mirror: bool = option(False, "swap port and starboard")
    frame_id: str = option("sonar", "the frame named in each header")


@dataclass(frozen=True)
class PlayOptions(Settings):
    """The options of `sonar-synth play`."""

    topic: str | None = option(None, _TOPIC_HELP)
    rate: Annotated[float, Limits(0.01, 1000)] = option(
        1.0, "speed, as a multiple of the recording's"
    )
    loop: bool = option(False, "start again at the end")
    wait: Annotated[float, Limits(0, 3600)] = option(
        5.0, "the most seconds to wait for a subscriber"
    )
    network: bool = option(False, "let other machines hear it; by default it stays on loopback")
