"""How the sonar's plane lies in a message's frame."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

Vector = tuple[float, float, float]


@dataclass(frozen=True)
class Axes:
    forward: Vector
    starboard: Vector = (0.0, -1.0, 0.0)

    @staticmethod
    def of_beams(directions: np.ndarray) -> Axes:
        """From one vector a beam. They fan out along one axis, and -Y is starboard if it is Y."""
        across = int(np.ptp(directions, axis=0).argmax())
        forward, starboard = directions.mean(axis=0), np.zeros(3)
        forward[across], starboard[across] = 0, -1 if across == 1 else 1
        ahead, aside = (forward / np.linalg.norm(forward)).tolist(), starboard.tolist()
        return Axes((ahead[0], ahead[1], ahead[2]), (aside[0], aside[1], aside[2]))

    def turned_over(self) -> Axes:
        """The same plane, seen from its other side."""
        x, y, z = self.starboard
        return Axes(self.forward, (-x, -y, -z))

    def directions(self, bearings: np.ndarray | float) -> np.ndarray:
        ahead, aside = np.cos(bearings)[..., None], np.sin(bearings)[..., None]
        return ahead * self.forward + aside * self.starboard

    def bearings(self, vectors: np.ndarray) -> np.ndarray:
        return np.arctan2(vectors @ self.starboard, vectors @ self.forward)


X_FORWARD = Axes((1.0, 0.0, 0.0))
Z_FORWARD = Axes((0.0, 0.0, 1.0))
OPTICAL = Axes((0.0, 0.0, 1.0), (1.0, 0.0, 0.0))
"""A camera's frame: Z forward, X to the right and Y down."""
