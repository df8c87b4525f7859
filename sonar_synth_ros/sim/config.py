"""What the simulator draws its scenes from."""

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
    """Splits `person, tyre`, which YAML reads as one text. A mesh's path may hold commas."""
    listed = ([each] if "=" in each else each.split(",") for each in targets)
    return tuple(name.strip() for names in listed for name in names)


@dataclass(frozen=True)
class SimConfig(Settings):
    """A sonar setting left out is drawn afresh for every scene."""

    targets: Annotated[tuple[str, ...], not_empty, _split] = ("person", "tyre")
    """Built-in shapes, or NAME=MESH_FILE."""
    sensor: Literal["sonar", "depth_camera"] = "sonar"
    """A depth camera gives base images, `bins` high and `beams` wide."""
    targets_per_scene: tuple[PerScene, PerScene] = (1, 4)
    clutter_per_scene: tuple[PerScene, PerScene] = (0, 9)
    clutter: dict[str, NonNegative] = field(default_factory=dict)
    """How often a built-in shape is clutter, where not as usual: a rock's is 4."""
    label_clutter: bool = False
    """Whether clutter and strays are labelled, as `object`."""
    strays_per_scene: tuple[PerScene, PerScene] = (0, 2)
    target_span: tuple[Span, Span] = (0.08, 0.45)
    """Unless the range is fixed, it is chosen so that a target is this share of it."""
    spans: dict[str, tuple[Span, Span]] = field(default_factory=dict)
    """By built-in shape or else by class, in place of `target_span`."""
    any_size: bool = False
    """Resize a scene's further targets to suit its range, so that every class meets every other."""
    side_scan_share: Share = 0.0
    """Of scenes, drawn as side-scan tiles."""
    empty_share: Share = 0.08
    sparse_share: Share = 0.0
    """Of scenes: one or two targets, and no clutter."""
    open_water_share: Share = 0.1
    """Of scenes: little or no floor shows, and the targets hang in the water."""
    rubble_share: Share = 0.08
    """Of scenes: a field of stones lies on the floor."""
    mid_water_share: Share = 0.2
    faint_share: Share = 0.0
    """Of targets, as at the edge of the vertical beam."""
    wall_share: Share = 0.35
    fov: Annotated[float, Limits(10, 170)] | None = None
    beams: Annotated[int, Limits(16, 2048)] | None = None
    bins: Annotated[int, Limits(32, 8192)] | None = None
    range: tuple[float, float] | None = None
    near_share: Annotated[float, Limits(0, 0.999)] | None = None
    """Unless the range is fixed: its near end, as a share of its far end."""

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
        return OBJECT if self.label_clutter else None

    def sized_like(self, shape: tuple[int, int] | None) -> SimConfig:
        """With these range bins and beams, where it leaves them open."""
        if shape is None:
            return self
        bins, beams = min(max(shape[0], 32), 8192), min(max(shape[1], 16), 2048)
        return self.changed(bins=self.bins or bins, beams=self.beams or beams)
