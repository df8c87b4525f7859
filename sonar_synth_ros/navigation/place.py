"""Where a ping was taken."""

from dataclasses import dataclass, field

from .georeference import Georeference, Progress
from .pose import Pose


@dataclass(frozen=True, eq=False)
class Place:
    """Where the ping's frame was in a world frame."""

    world: str
    pose: Pose
    earth: Georeference | None = None
    """It is another one after each restart of the world frame."""
    progress: Progress = field(default_factory=Progress)
