"""Defines `Place`, which says where a ping was taken."""

from dataclasses import dataclass, field

from .georeference import Georeference, Progress
from .pose import Pose


@dataclass(frozen=True, eq=False)
class Place:
    """The pose of a ping's frame in the world frame that `world` names."""

    world: str
    pose: Pose
    earth: Georeference | None = None
    """The world frame's georeference. Each restart of that frame gives a new object."""
    progress: Progress = field(default_factory=Progress)
    """The state of dead reckoning at the ping."""
