"""An object's outline: its box, and how far each corner can be cut off at 45 degrees.

A box on the canvas would swell on its way into a polar picture. An octagon does not.
"""

import numpy as np

# Top left, top right, bottom right, bottom left, in shares of the box.
_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
_INWARD = 1 - 2 * _CORNERS


def outline_of(points: np.ndarray) -> np.ndarray:
    """x0, y0, x1, y1 and four cuts, around (count, 2) points."""
    low, high = points.min(axis=0), points.max(axis=0)
    shares = (points - low) / np.maximum(high - low, 1e-6)
    cuts = np.abs(shares[:, None] - _CORNERS).sum(axis=2).min(axis=0)
    return np.r_[low, high, cuts]


def points_of(outlines: np.ndarray) -> np.ndarray:
    """Points (count, 16, 2) round each octagon: its corners, and the middle of each side."""
    low, high, cuts = outlines[:, None, :2], outlines[:, None, 2:4], outlines[:, 4:, None, None]
    axes = np.eye(2)[[(1, 0), (0, 1), (1, 0), (0, 1)]]
    corners = (_CORNERS[:, None] + cuts * _INWARD[:, None] * axes).reshape(-1, 8, 2)
    middles = (corners + np.roll(corners, 1, axis=1)) / 2
    return low + np.concatenate([corners, middles], axis=1) * (high - low)
