"""Describes an object's outline as an octagon: a box whose corners are cut off at 45 degrees.

A plain box on the canvas would swell on its way into a polar image. An octagon does not.
"""

import numpy as np

# A box's top left, top right, bottom right and bottom left, in shares of its sides.
_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
_INWARD = 1 - 2 * _CORNERS


def outline_of(points: np.ndarray) -> np.ndarray:
    """Returns the outline round points (count, 2): x0, y0, x1, y1 and four corner cuts.

    The cuts are shares of the box's sides, and go clockwise from the top left.
    """
    low, high = points.min(axis=0), points.max(axis=0)
    shares = (points - low) / np.maximum(high - low, 1e-6)
    cuts = np.abs(shares[:, None] - _CORNERS).sum(axis=2).min(axis=0)
    return np.r_[low, high, cuts]


def points_of(outlines: np.ndarray) -> np.ndarray:
    """Returns the corners and the middles of the sides (count, 16, 2) of outlines (count, 8)."""
    low, high, cuts = outlines[:, None, :2], outlines[:, None, 2:4], outlines[:, 4:, None, None]
    axes = np.eye(2)[[(1, 0), (0, 1), (1, 0), (0, 1)]]
    corners = (_CORNERS[:, None] + cuts * _INWARD[:, None] * axes).reshape(-1, 8, 2)
    middles = (corners + np.roll(corners, 1, axis=1)) / 2
    return low + np.concatenate([corners, middles], axis=1) * (high - low)
