"""Defines `Place`, which says where a ping was taken."""

from dataclasses import dataclass, field

from .georeference import DeadReckoning, Georeference
from .pose import Pose


@dataclass(frozen=True, eq=False)
class Place:
    """The pose of a ping's frame in the world frame that `world` names."""

    world: str
    pose: Pose
    earth: Georeference | None = None
    """The world frame's georeference. Each restart of that frame gives a new object."""
    progress: DeadReckoning = field(default_factory=DeadReckoning)
    """The state of dead reckoning at the ping."""
