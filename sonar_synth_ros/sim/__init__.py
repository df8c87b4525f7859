"""Simulates labelled sonar pings of scenes that are built from meshes."""

from .config import SimConfig
from .simulator import SimulatedPing, Simulator

__all__ = ["SimConfig", "SimulatedPing", "Simulator"]
