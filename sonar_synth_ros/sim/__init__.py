"""Meshes in, labelled sonar pings out."""

from .config import SimConfig
from .simulator import SimulatedPing, Simulator

__all__ = ["SimConfig", "SimulatedPing", "Simulator"]
