"""Decides whether a bare picture in which no fan was found is a polar ping."""

import math

import cv2
import numpy as np

from .screenshot import flat_levels, flat_pixels

# The picture is subsampled until its shorter side has at most this many pixels.
_WORK_SIZE = 128
_USUAL_BEAMS = 48, 64, 96, 128, 256, 512
# A picture is polar if echoes reach both of its sides along more than this share of its length.
_MIN_REACHING = 0.3
# A picture has hardly any echo if less than this share of its area is not flat.
_SPARSE = 0.1
# The least share of the rows that a wedge takes, and how well its width must follow a line.
_WEDGE_ROWS, _WEDGE_CORRELATION = 0.12, 0.97
# A wedge narrows by at least this share of the picture's width.
_WEDGE_TAPER = 0.3
# Grey levels within this many counts of each other, or of black, count as the same.
_SAME_LEVEL = 8


def _has_wedge(is_textured: np.ndarray) -> bool:
    """Returns whether echoes narrow steadily between uniform corners, as toward a fan's apex."""
    rows = np.flatnonzero(~is_textured[:, 0] & ~is_textured[:, -1] & is_textured.any(axis=1))
    widths = is_textured[rows].mean(axis=1)
    if len(rows) < max(_WEDGE_ROWS * len(is_textured), 4) or np.ptp(widths) < _WEDGE_TAPER:
        return False
    return bool(abs(np.corrcoef(rows, widths)[0, 1]) > _WEDGE_CORRELATION)


def looks_polar(image: np.ndarray, range_runs_down: bool) -> bool:
    """Returns whether there is evidence that a picture is ranges by beams, and not a drawn fan.

    A polar ping has speckle right up to its left and right edges, while a drawn fan or a screenshot
    has flat (uniform) areas there. A noise-free picture is flat too. It counts as polar if its
    width is a usual number of beams, or if it is nearly all one grey with a few echoes.
    `range_runs_down` says that range would run along the vertical axis.
    """
    if image.dtype != np.uint8:  # Viewers draw in eight bits.
        return True
    image = image if range_runs_down else image.T
    sample, is_flat = flat_pixels(image, math.ceil(min(image.shape) / _WORK_SIZE))
    levels = flat_levels(sample, is_flat)
    # Lettering is not flat either, but it lies among flat areas, so the blur removes it.
    is_textured = cv2.blur(is_flat.astype(np.float32), (3, 7)) < 0.5
    if levels and _has_wedge(is_textured):
        return False
    if not levels or (is_textured[:, 0] & is_textured[:, -1]).mean() > _MIN_REACHING:
        return True
    bins, beams = image.shape
    is_sonar_sized = any(0 <= beams - usual <= 1 for usual in _USUAL_BEAMS) and bins > 0.6 * beams
    if len(levels) == 1 and levels[0] > _SAME_LEVEL and (~is_flat).mean() < _SPARSE:
        return True  # A fan on grey would show its outline, however dim it was.
    return is_sonar_sized and max(levels) - min(levels) < _SAME_LEVEL
