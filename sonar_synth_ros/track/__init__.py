"""Detections as contacts in metres, and contacts as tracks in the sonar's frame or the world's."""

from .contacts import Contact, Place, Viewpoint, echo_points
from .georeference import Georeference, Location, Progress
from .pose import Pose
from .tracker import Sighting, Tracked, Tracker
from .tracks import Space, Track

__all__ = [
    "Contact",
    "Georeference",
    "Location",
    "Place",
    "Pose",
    "Progress",
    "Sighting",
    "Space",
    "Track",
    "Tracked",
    "Tracker",
    "Viewpoint",
    "echo_points",
]
