"""Declares the settings from which the simulator draws its scenes."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Annotated, Literal

from ..errors import SonarError
from ..settings.base import Settings
from ..settings.parsing import Limits, NonNegative, Share, not_empty
from ..sonar import OBJECT
from ..system.names import unknown_name
from .shapes.catalogue import SHAPES

PerScene = Annotated[int, Limits(0, 40)]
Span = Annotated[float, Limits(0.01, 1)]


def _split(_name: str, targets: tuple[str, ...]) -> tuple[str, ...]:
    """Splits `person, tyre`, which YAML reads as one string. A mesh's path may hold commas."""
    listed = ([each] if "=" in each else each.split(",") for each in targets)
    return tuple(name.strip() for names in listed for name in names)


@dataclass(frozen=True)
class SimConfig(Settings):
    """The simulator's settings. A sonar setting that is left out is drawn for each scene.

    A pair holds the lowest and highest value of a random draw. The range window runs from the first
    range bin to the last, and an object's span is its length as a share of that window.
    """

    targets: Annotated[tuple[str, ...], not_empty, _split] = ("person", "tyre")
    """The targets, each as the name of a built-in shape or as NAME=MESH_FILE."""
    sensor: Literal["sonar", "depth_camera"] = "sonar"
    """The kind of sensor. A depth camera gives base images, `bins` high and `beams` wide."""
    targets_per_scene: tuple[PerScene, PerScene] = (1, 4)
    clutter_per_scene: tuple[PerScene, PerScene] = (0, 9)
    clutter: dict[str, NonNegative] = field(default_factory=dict)
    """The odds that clutter is of each built-in shape, in place of the defaults. A rock's are 4."""
    label_clutter: bool = False
    """Whether clutter and strays are labelled, as `object`."""
    strays_per_scene: tuple[PerScene, PerScene] = (0, 2)
    """The number of strays, which are irregular echoes that have no mesh."""
    target_span: tuple[Span, Span] = (0.08, 0.45)
    """The span of a target. Unless `range` is fixed, the window is chosen to give this span."""
    spans: dict[str, tuple[Span, Span]] = field(default_factory=dict)
    """The spans that replace `target_span`, by built-in shape or else by class."""
    any_size: bool = False
    """Whether targets after a scene's first are resized to suit its range window, so that every
    class appears beside every other."""
    side_scan_share: Share = 0.0
    """The share of scenes that are rendered as side-scan tiles."""
    empty_share: Share = 0.08
    """The share of scenes that have no target."""
    sparse_share: Share = 0.0
    """The share of scenes that have only one or two targets, and no clutter."""
    open_water_share: Share = 0.1
    """The share of scenes in which little or no floor shows, and the targets hang in the water."""
    rubble_share: Share = 0.08
    """The share of scenes in which a field of stones lies on the floor."""
    mid_water_share: Share = 0.2
    """The share of targets that hang in the water."""
    faint_share: Share = 0.0
    """The share of targets that echo faintly, as they do at the edge of the vertical beam."""
    wall_share: Share = 0.35
    """The share of scenes that have a wall."""
    fov: Annotated[float, Limits(10, 170)] | None = None
    """The horizontal field of view, in degrees."""
    beams: Annotated[int, Limits(16, 2048)] | None = None
    bins: Annotated[int, Limits(32, 8192)] | None = None
    range: tuple[float, float] | None = None
    """The minimum and maximum range, in metres."""
    near_share: Annotated[float, Limits(0, 0.999)] | None = None
    """The minimum range as a share of the maximum. It applies unless `range` is fixed."""

    def check(self) -> None:
        if self.range and not 0 <= self.range[0] < self.range[1] <= 200:
            raise SonarError("range must rise, between 0 and 200 m")
        for name in self.clutter.keys() - SHAPES.keys():
            raise SonarError(f"clutter: {unknown_name('shape', name, SHAPES)}")
        pairs = [self.targets_per_scene, self.clutter_per_scene, self.strays_per_scene]
        for low, high in (*pairs, self.target_span, *self.spans.values()):
            if low > high:
                raise SonarError(f"the pair [{low}, {high}] must not fall")

    @property
    def clutter_label(self) -> str | None:
        """The label of clutter and strays, or None if they are not labelled."""
        return OBJECT if self.label_clutter else None

    def sized_like(self, shape: tuple[int, int] | None) -> SimConfig:
        """Returns a copy that takes whichever of `bins` and `beams` is unset from `shape`."""
        if shape is None:
            return self
        bins, beams = min(max(shape[0], 32), 8192), min(max(shape[1], 16), 2048)
        return self.changed(bins=self.bins or bins, beams=self.beams or beams)
