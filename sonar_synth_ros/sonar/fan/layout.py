"""What a bare picture with no fan in it shows of its own layout."""

import math

import cv2
import numpy as np

from .screenshot import flat_levels, flat_pixels

_WORK_SIZE = 128
_USUAL_BEAMS = 48, 64, 96, 128, 256, 512
# Shares of the picture: of its length along which echoes reach both sides, and of its area.
_REACHING, _SPARSE = 0.3, 0.1
# The least share of the rows that a wedge takes, and how well its width must follow a line.
_WEDGE_ROWS, _WEDGE_CORRELATION = 0.12, 0.97


def _has_wedge(is_busy: np.ndarray) -> bool:
    """Whether the echoes narrow steadily between two even corners, as toward a fan's apex."""
    rows = np.flatnonzero(~is_busy[:, 0] & ~is_busy[:, -1] & is_busy.any(axis=1))
    widths = is_busy[rows].mean(axis=1)
    if len(rows) < max(_WEDGE_ROWS * len(is_busy), 4) or np.ptp(widths) < 0.3:
        return False
    return bool(abs(np.corrcoef(rows, widths)[0, 1]) > _WEDGE_CORRELATION)


def looks_polar(image: np.ndarray, range_runs_down: bool) -> bool:
    """Whether there is evidence that the picture is ranges by beams, and no drawn fan.

    A ping's noise reaches its first and last beam, where a fan has a surround and a viewer has
    panels. A ping with no noise must have a sonar's number of beams, or hardly any echo on grey.
    """
    if image.dtype != np.uint8:  # Viewers draw in eight bits.
        return True
    image = image if range_runs_down else image.T
    sample, is_flat = flat_pixels(image, math.ceil(min(image.shape) / _WORK_SIZE))
    levels = flat_levels(sample, is_flat)
    # Lettering is busy too, but lies among even areas.
    is_busy = cv2.blur(is_flat.astype(np.float32), (3, 7)) < 0.5
    if levels and _has_wedge(is_busy):
        return False
    if not levels or (is_busy[:, 0] & is_busy[:, -1]).mean() > _REACHING:
        return True
    bins, beams = image.shape
    is_sonar_sized = any(0 <= beams - usual <= 1 for usual in _USUAL_BEAMS) and bins > 0.6 * beams
    if len(levels) == 1 and levels[0] > 8 and (~is_flat).mean() < _SPARSE:
        return True  # A fan on grey would show its outline, however dim it was.
    return is_sonar_sized and (len(levels) == 1 or max(levels) - min(levels) < 8)
