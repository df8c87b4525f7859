"""Faster R-CNN, and running it. Importing this package does not import torch."""

from .model import Model
from .pipeline import Detector, Result

__all__ = ["Detector", "Model", "Result"]
