"""Turns detections into measurements in metres, and those into tracks."""

from .measurements import Measurement
from .tracker import Tracker
from .tracks import Track

__all__ = ["Measurement", "Track", "Tracker"]
