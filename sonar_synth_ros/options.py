"""Options, each declared once: as a flag, a node parameter and a launch argument.

This module imports only the standard library, since `launch` may run in another Python.
"""

from __future__ import annotations

import math
from array import array
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any, ClassVar, TypeVar

from .errors import SonarError
from .names import plain_name, unknown_name
from .presets import preset_values

CFAR_KINDS = ("ca", "soca", "goca", "os")
LABEL_FORMATS = ("coco", "cvat", "voc", "labelme", "yolo", "masks")
# A survey that passes both people and tyres in its first ten metres.
DEMO_SEED = 1
_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
Self = TypeVar("Self", bound="Options")


@dataclass(frozen=True)
class Option:
    name: str
    default: Any
    kind: type
    help: str
    choices: tuple[str, ...] = ()
    limits: tuple[float, float] | None = None
    numbers: int = 0
    """How many a text holds."""

    @property
    def constraints(self) -> str:
        if self.limits:
            return "from {:g} to {:g}".format(*self.limits)
        return f"one of {', '.join(self.choices)}" * bool(self.choices)

    def parse(self, value: Any) -> Any:
        """A checked value from a typed one or from text. Empty text means the default."""
        if value is None or value == "":
            return self.default
        if isinstance(value, (list, tuple, array)):
            if not all(isinstance(each, (str, Real)) for each in value):
                raise SonarError(f"{self.name} takes no nested list")
            value = ",".join(map(str, value))
        if self.kind is bool:
            if plain_name(str(value)) not in _TRUTHS:
                raise SonarError(f"{self.name} is true or false, not {value!r}")
            return _TRUTHS[plain_name(str(value))]
        if self.kind is int and isinstance(value, float) and value.is_integer():
            value = int(value)
        try:
            parsed: Any = plain_name(str(value)) if self.choices else self.kind(str(value))
        except ValueError:
            wanted = "a whole number" if self.kind is int else "a number"
            raise SonarError(f"{self.name} is {wanted}, not {value!r}") from None
        if self.choices and parsed not in self.choices:
            raise SonarError(f"{self.name} is one of {', '.join(self.choices)}, not {value!r}")
        if self.limits and not self.limits[0] <= parsed <= self.limits[1]:
            low, high = self.limits
            raise SonarError(f"{self.name} lies between {low:g} and {high:g}, not {value}")
        if self.numbers and len(numbers_in(parsed)) != self.numbers:
            raise SonarError(f"{self.name} is {self.numbers} numbers with commas, not {value!r}")
        return parsed


def numbers_in(text: str | None) -> list[float]:
    """Empty unless every word is a finite number."""
    try:
        numbers = [float(word) for word in (text or "").strip("[] ").replace(",", " ").split()]
    except ValueError:
        return []
    return numbers if all(map(math.isfinite, numbers)) else []


def words_in(text: str | None) -> list[str]:
    """The items of a comma-separated list, which may be in brackets and quotes."""
    words = (word.strip(" '\"") for word in (text or "").strip("[] ").split(","))
    return [word for word in words if word]


def scores_in(text: str | None) -> dict[str, float]:
    """The scores of a comma-separated list of CLASS=SCORE."""
    scores = {}
    for pair in words_in(text):
        name, _, number = pair.rpartition("=")
        numbers = numbers_in(number)
        if not (name.strip() and len(numbers) == 1 and 0 <= numbers[0] <= 1):
            raise SonarError(f"min_scores takes CLASS=SCORE with scores from 0 to 1, not {pair!r}")
        scores[name.strip()] = numbers[0]
    return scores


def option(default: Any, help: str, *, kind: type | None = None, **checks: Any) -> Any:
    return field(default=default, metadata={"kind": kind or type(default), "help": help, **checks})


@dataclass(frozen=True)
class Options:
    """A set of options, checked on entry."""

    CHANGEABLE: ClassVar[set[str]] = set()
    """Those that a node lets change while it runs."""

    _given: ClassVar[frozenset[str]]

    def __new__(cls: type[Self], **values: Any) -> Self:
        """Remembers which options were given, since a preset fills in only the others."""
        options = super().__new__(cls)
        given = frozenset(name for name, value in values.items() if value not in (None, ""))
        object.__setattr__(options, "_given", given)
        return options

    @classmethod
    def declared(cls) -> Iterator[Option]:
        return (Option(each.name, each.default, **each.metadata) for each in fields(cls))

    @classmethod
    def of(cls: type[Self], values: Mapping[str, Any]) -> Self:
        """From keys that a user typed."""
        known = [each.name for each in fields(cls)]
        for name in (name for name in values if name not in known):
            raise SonarError(unknown_name("option", name, known))
        return cls(**values)

    def __post_init__(self) -> None:
        for each in self.declared():
            object.__setattr__(self, each.name, each.parse(getattr(self, each.name)))


@dataclass(frozen=True)
class GeometryOptions(Options):
    """What a bare picture cannot say about itself."""

    sonar: str | None = option(
        None, "a preset's name or YAML file, for the options that are not given", kind=str
    )
    layout: str = option(
        "auto",
        "ranges by beams (polar), a drawn sector (fan), an already metric picture (plain), or a "
        "depth camera's frame, taken as a base image (depth) or turned into a ping (depth_ping); "
        "auto tells from the picture, and gives no positions where it cannot",
        choices=("auto", "polar", "fan", "plain", "depth", "depth_ping"),
    )
    near: str = option(
        "auto",
        "the edge closest to the sonar; auto is a fan's apex, else top",
        choices=("auto", "top", "bottom", "left", "right"),
    )
    first_beam: str = option(
        "port", "the side of a bare polar picture's first beam", choices=("port", "starboard")
    )
    mirror: bool = option(False, "swap port and starboard")
    transpose: bool = option(False, "swap the range and beam axes")
    fov: float | None = option(None, "horizontal aperture in degrees", kind=float, limits=(5, 180))
    range_min: float | None = option(
        None, "range of the near edge in metres", kind=float, limits=(0, 1e4)
    )
    range_max: float | None = option(
        None, "range of the far edge in metres", kind=float, limits=(0, 1e4)
    )

    apex: str | None = option(
        None, "a drawn fan's apex as X,Y in pixels, where it is not found", kind=str, numbers=2
    )
    radius: float | None = option(
        None, "pixels from that apex to the far range", kind=float, limits=(8, 1e5)
    )
    axes: str = option(
        "auto",
        "a bare picture's frame: X forward and Y to port (body), or Z forward and X to starboard "
        "(optical); auto is optical for a depth camera or a frame of that name",
        choices=("auto", "body", "optical"),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self._apply_preset()
        if (self.apex or self.radius) and not (self.apex and self.radius and self.fov):
            raise SonarError("a fan is stated by apex, radius and fov: give all three")
        if self.apex and self.layout not in ("auto", "fan"):
            raise SonarError(f"apex and radius state a fan, but layout is {self.layout}")
        if (self.range_min is None) != (self.range_max is None):
            raise SonarError("give both range_min and range_max, or neither")
        if self.window and self.window[0] >= self.window[1]:
            raise SonarError(f"range_min {self.range_min} is not below range_max {self.range_max}")

    def _apply_preset(self) -> None:
        values = preset_values(self.sonar)
        if not values:
            return
        kinds = (DetectorNodeOptions, StyleNodeOptions)
        known = {each.name for kind in kinds for each in kind.declared()} | {"use_sim_time"}
        try:
            for name in (name for name in values if name not in known):
                raise SonarError(unknown_name("option", name, sorted(known)))
            for each in self.declared():
                if each.name in values and each.name not in self._given:
                    object.__setattr__(self, each.name, each.parse(values[each.name]))
        except SonarError as error:
            raise SonarError(f"preset {self.sonar}: {error}") from None

    @property
    def window(self) -> tuple[float, float] | None:
        if self.range_min is None or self.range_max is None:
            return None
        return self.range_min, self.range_max


def _device() -> Any:
    text = "where the network runs; auto is cuda if present"
    return option("auto", text, choices=("auto", "cpu", "cuda"))


def _topic() -> Any:
    return option(None, "the topic to read; by default, the one sonar topic there is", kind=str)


@dataclass(frozen=True)
class DetectOptions(GeometryOptions):
    """The detection pipeline."""

    model: str = option("fast", "a shipped model's name, or a model folder")
    classes: str | None = option(
        None,
        "comma-separated classes to report; by default, all of the model's, with `object` for "
        "contacts that it cannot name",
        kind=str,
    )
    min_score: float = option(0.5, "lowest score to report", limits=(0, 1))
    min_scores: str | None = option(
        None, "lowest scores by class, in place of min_score: person=0.3,object=0.7", kind=str
    )
    device: str = _device()
    threads: int = option(0, "the most cores to work on; 0 is up to four", limits=(0, 256))
    cfar: str = option("soca", "the kind of CFAR", choices=CFAR_KINDS)
    cfar_false_alarm_rate: float = option(
        0.1, "CFAR's false-alarm rate on noise; lower marks less", limits=(1e-9, 0.5)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        scores_in(self.min_scores)


@dataclass(frozen=True)
class TrackOptions(DetectOptions):
    """Contacts, tracks, and where the sonar is."""

    vertical_fov: float | None = option(
        None,
        "vertical aperture in degrees; by default the ping's own, or else 20",
        kind=float,
        limits=(0.1, 90),
    )
    track_evidence: float = option(
        0.5, "what confirms a track, in pings of score 1; higher confirms fewer", limits=(0, 1000)
    )
    pose: str = option(
        "auto",
        "what places the sonar in the world; auto is tf, or else odometry, or else none",
        choices=("auto", "tf", "odometry", "none"),
    )
    world_frame: str | None = option(
        None, "the frame to track in; by default, map, world or odom", kind=str
    )
    odometry_topic: str | None = option(
        None, "the vehicle's Odometry; by default, the one there is", kind=str
    )
    fix_topic: str | None = option(
        None, "the NavSatFix for latitude and longitude; by default, the one there is", kind=str
    )
    vehicle_frame: str | None = option(
        None, "the frame of TF that mounting is on; by default, the vehicle's", kind=str
    )
    mounting: str | None = option(
        None,
        "the sonar on the vehicle as X,Y,Z,ROLL,PITCH,YAW in metres and degrees; by default, "
        "from TF",
        kind=str,
        numbers=6,
    )


@dataclass(frozen=True)
class DetectorNodeOptions(TrackOptions):
    """`detector_node`."""

    CHANGEABLE: ClassVar[set[str]] = {
        *("model", "classes", "min_score", "min_scores", "cfar", "cfar_false_alarm_rate"),
        *("track_evidence", "vertical_fov", "silence", "fov", "range_min", "range_max"),
    }

    topic: str | None = _topic()
    autostart: bool = option(True, "become active at once, with no lifecycle manager")
    silence: float = option(
        3.0, "seconds without a ping that /diagnostics calls an error", limits=(0.1, 3600)
    )


@dataclass(frozen=True)
class StyleOptions(GeometryOptions):
    """Style transfer."""

    style: str = option(
        "seabed",
        "a shipped style, a model FOLDER or FOLDER:NAME; NAME=0.7,OTHER=0.3 is a blend",
    )
    device: str = _device()


@dataclass(frozen=True)
class StyleNodeOptions(StyleOptions):
    """`style_node`."""

    CHANGEABLE: ClassVar[set[str]] = {"style"}

    topic: str | None = _topic()


@dataclass(frozen=True)
class SimulatorNodeOptions(Options):
    """A survey, for `simulator_node` and `simulate --bag`."""

    fov: float = option(90.0, "horizontal aperture in degrees", limits=(25, 130))
    range_min: float = option(0.5, "range of the first bin in metres", limits=(0, 200))
    range_max: float = option(10.0, "range of the last bin in metres", limits=(0.5, 200))
    beams: int = option(512, "number of beams", limits=(16, 2048))
    bins: int = option(512, "number of range bins", limits=(32, 8192))
    rate: float = option(10.0, "pings a second", limits=(0.1, 200))
    speed: float = option(1.0, "the vehicle's speed in metres a second", limits=(0, 10))
    targets: str = option("person,tyre", "comma-separated shapes, or NAME=MESH_FILE")
    seed: int = option(0, "chooses the scene", limits=(0, math.inf))
    pings: int = option(0, "stop after this many pings; 0 never stops", limits=(0, math.inf))
    frame_id: str = option("sonar", "the sonar's frame, X forward")
    style: str | None = option(None, "give the pings this style, as in `stylize`", kind=str)
    message: str = option(
        "image",
        "the pings' type: Image, or ProjectedSonarImage with an Image beside it",
        choices=("image", "projected"),
    )
    origin: str | None = option(
        None, "LATITUDE,LONGITUDE of the start, to add a NavSatFix", kind=str, numbers=2
    )
    bag: str | None = option(None, "also write the survey to this new folder", kind=str)
    storage: str = option("mcap", "the bag's format", choices=("mcap", "sqlite3"))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.origin and abs(numbers_in(self.origin)[0]) > 89:
            raise SonarError(f"origin's latitude lies between -89 and 89, not {self.origin}")


@dataclass(frozen=True)
class HoloOceanNodeOptions(Options):
    """`holoocean_node`."""

    scenario: str | None = option(None, "a scenario's JSON file, or an installed name", kind=str)
    sensor: str | None = option(
        None, "SENSOR or AGENT/SENSOR, where the scenario has several imaging sonars", kind=str
    )
    replay: str | None = option(
        None, "a .npy or .npz file of saved pings, to publish in the simulator's place", kind=str
    )
    mirror: bool = option(False, "swap port and starboard")
    frame_id: str = option("sonar", "the frame named in each header")


@dataclass(frozen=True)
class PlayOptions(Options):
    """`sonar-synth play`."""

    topic: str | None = _topic()
    rate: float = option(1.0, "speed, as a multiple of the recording's", limits=(0.01, 1000))
    loop: bool = option(False, "start again at the end")
    wait: float = option(5.0, "the most seconds to wait for a subscriber", limits=(0, 3600))
    network: bool = option(False, "let other machines hear it; by default it stays on loopback")
