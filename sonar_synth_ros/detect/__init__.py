"""Detects objects in pings with a Faster R-CNN. Importing this package does not import torch."""

from .detector import Detector
from .model import Model

__all__ = ["Detector", "Model"]
