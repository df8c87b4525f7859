"""Gives pings the look of a real sonar. Importing this package does not import torch."""

from .model import StyleModel
from .stylist import Stylist

__all__ = ["StyleModel", "Stylist"]
