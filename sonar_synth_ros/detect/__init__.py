"""Faster R-CNN, and running it. Importing this package does not import torch."""

from .detector import Detector
from .model import Model

__all__ = ["Detector", "Model"]
