"""Describes how the sonar's plane lies in a message's coordinate frame."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

Vector = tuple[float, float, float]


@dataclass(frozen=True)
class Axes:
    """The sonar's forward and starboard directions, as unit vectors in a message's frame."""

    forward: Vector
    starboard: Vector = (0.0, -1.0, 0.0)

    @staticmethod
    def from_beams(directions: np.ndarray) -> Axes:
        """Returns the axes of a fan, given its beams' directions as an array of (beams, 3).

        The beams fan out along the axis on which they spread most. If that is Y, starboard is -Y.
        Otherwise it is that axis's positive direction.
        """
        across = int(np.ptp(directions, axis=0).argmax())
        forward, starboard = directions.mean(axis=0), np.zeros(3)
        forward[across], starboard[across] = 0, -1 if across == 1 else 1
        ahead, aside = (forward / np.linalg.norm(forward)).tolist(), starboard.tolist()
        return Axes((ahead[0], ahead[1], ahead[2]), (aside[0], aside[1], aside[2]))

    def turned_over(self) -> Axes:
        """Returns the axes of the same plane seen from its other side, with starboard reversed."""
        x, y, z = self.starboard
        return Axes(self.forward, (-x, -y, -z))

    def directions(self, bearings: np.ndarray | float) -> np.ndarray:
        """Returns a unit vector, along a new last axis, for each bearing in radians."""
        ahead, aside = np.cos(bearings)[..., None], np.sin(bearings)[..., None]
        return ahead * self.forward + aside * self.starboard

    def bearings(self, vectors: np.ndarray) -> np.ndarray:
        """Returns the bearing in radians, positive to starboard, of each vector in (..., 3)."""
        return np.arctan2(vectors @ self.starboard, vectors @ self.forward)


X_FORWARD = Axes((1.0, 0.0, 0.0))
"""A body frame, with X forward and Y to port."""
Z_FORWARD = Axes((0.0, 0.0, 1.0))
"""A frame with Z forward and Y to port."""
OPTICAL = Axes((0.0, 0.0, 1.0), (1.0, 0.0, 0.0))
"""A camera's frame, with Z forward, X to the right and Y down."""
