"""Finds the outline of a drawn fan that is alone on a uniform surround."""

import math
import statistics

import cv2
import numpy as np

from ..geometry import NEAR_EDGES, FanGeometry, pixel_centres

RINGING = 3
"""The ripple that JPEG and video compression leave in the surround, in 8-bit counts."""
# The picture is reduced to blocks, at most this many along its longer side.
_WORK_SIZE = 256
# The least overlap, much like an IoU, between a fitted sector and the foreground.
_MIN_AGREEMENT = 0.93
# A fan spans at least this share of the picture's width or height.
_MIN_SPAN = 0.45
# At least this share of a picture with a fan is surround.
_MIN_SURROUND = 0.08
# A fan's side slants by at least this many pixels across for each one along.
_MIN_SLOPE = 0.08
# At most this share of a fan's far edge may lie off its arc.
_MAX_OFF_ARC = 0.15
# At most this share of the area outside a fan may be foreground for it to count as blank.
_MAX_OUTSIDE = 0.1


def corner_values(image: np.ndarray) -> np.ndarray:
    """Returns the values of a picture's four corner pixels, in rising order."""
    return np.sort(image[:: image.shape[0] - 1, :: image.shape[1] - 1], axis=None)


def surround_of(image: np.ndarray) -> float:
    """Returns the pixel value of the background around a fan, judged by the picture's corners."""
    corners = corner_values(image)
    # Text or the fan itself may take a corner: choose the value that others share.
    return float(corners[1] if corners[0] == corners[1] else corners[2])


def block_shares(mask: np.ndarray, step: int) -> np.ndarray:
    """Returns the share (0 to 255) of each whole `step` by `step` block that a mask marks."""
    width, height = mask.shape[1] // step, mask.shape[0] // step
    whole = mask[: height * step, : width * step]
    return cv2.resize(whole.view(np.uint8) * 255, (width, height), interpolation=cv2.INTER_AREA)


def _foreground(image: np.ndarray) -> tuple[np.ndarray, int]:
    """Returns each block's share (0 to 255) that differs from the surround, and a block's side."""
    step = min(math.ceil(max(image.shape) / _WORK_SIZE), *image.shape)
    surround = surround_of(image)
    differs = ~np.isnan(image) if math.isnan(surround) else image != image.dtype.type(surround)
    return block_shares(differs, step), step


def _fit_upright(body: np.ndarray, hull: np.ndarray) -> tuple[float, ...] | None:
    """Fits a sector with its apex at the bottom to a foreground mask and its convex hull.

    Returns the apex's x and y, the inner and outer radius and the half angle, or None if the shape
    is no sector.
    """
    rows = np.flatnonzero(hull.any(axis=1))
    left = hull[rows].argmax(axis=1)
    right = hull.shape[1] - hull[rows, ::-1].argmax(axis=1)
    width = right - left
    widest = len(width) - 1 - int(width[::-1].argmax())
    margin = 1 + (len(width) - widest) // 10
    sides = slice(widest + margin, len(width) - margin)
    if len(width[sides]) < 4:
        return None
    heights, halves = rows[sides] + 0.5, width[sides] / 2
    slope, offset = statistics.linear_regression(heights.tolist(), halves.tolist())
    residual = np.abs(slope * heights + offset - halves).max()
    # The sides must converge downward, and be straight within 2 pixels plus 2% of the width.
    if slope > -_MIN_SLOPE or residual > 2 + 0.02 * width.max():
        return None
    apex_x, apex_y = float(np.mean(left[sides] + right[sides]) / 2), -offset / slope
    half_angle = math.atan(-slope)

    columns = np.flatnonzero(hull.any(axis=0))
    arc = np.hypot(columns + 0.5 - apex_x, apex_y - hull[:, columns].argmax(axis=0))
    outer = statistics.median(arc.tolist())
    is_off_arc = np.abs(arc - outer) > 1 + 0.01 * len(columns)
    if np.count_nonzero(is_off_arc) > _MAX_OFF_ARC * len(columns):
        return None
    axis = body[:, max(0, int(apex_x) - 2) : int(apex_x) + 3].sum(axis=1) > 0
    # The hole ends at the first echo on the axis, and no farther out than its corners.
    first_echo = apex_y - (len(axis) - int(axis[::-1].argmax()))
    corner = (apex_y - rows[-1] - 1) / math.cos(half_angle)
    return apex_x, apex_y, max(min(first_echo, corner), 0.0), outer, half_angle


def _agreement(fan: FanGeometry, body: np.ndarray, hull: np.ndarray, step: int) -> float:
    """Returns the fan's overlap with the convex hull, over its union with the foreground."""
    px, py = pixel_centres(hull.shape)
    sector = fan.covers(px * step, py * step)
    return int(np.count_nonzero(sector & hull)) / max(1, int(np.count_nonzero(sector | body)))


def find_fan(image: np.ndarray, near: str | None = None) -> FanGeometry | None:
    """Returns the fan that a 2-D picture shows on a uniform surround, or None if it shows none.

    `near` is the edge that holds the apex, or None to try all four. The fit is made at a reduced
    resolution, and `fit_rim` refines it.
    """
    foreground, step = _foreground(image)
    if np.count_nonzero(foreground < 128) < _MIN_SURROUND * foreground.size:
        return None
    # Opening removes labels, grid lines and JPEG ringing around the fan.
    kernel = np.ones((3, 3), np.uint8)
    solid = cv2.morphologyEx((foreground > 100).view(np.uint8), cv2.MORPH_CLOSE, kernel)
    solid = cv2.morphologyEx(solid, cv2.MORPH_OPEN, kernel)
    contours, _ = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not contours:
        return None
    contours = sorted(contours, key=cv2.contourArea, reverse=True)
    areas = [cv2.contourArea(contour) for contour in contours]
    # The largest piece alone leaves out a colour bar; all pieces join a fan broken by dark bands.
    best, best_agreement = None, _MIN_AGREEMENT
    for count in sorted({1, sum(area >= 0.01 * areas[0] for area in areas)}):
        pieces = contours[:count]
        corners = cv2.convexHull(np.vstack(pieces))
        _, _, width, height = cv2.boundingRect(corners)
        if max(width / solid.shape[1], height / solid.shape[0]) < _MIN_SPAN:
            continue
        body = cv2.drawContours(np.zeros_like(solid), pieces, -1, 1, cv2.FILLED).view(bool)
        hull = cv2.fillConvexPoly(np.zeros_like(solid), corners, 1).view(bool)
        for edge in (near,) if near else NEAR_EDGES:
            fan = _fit(body, hull, edge, step, image.shape)
            if fan and (agreement := _agreement(fan, body, hull, step)) > best_agreement:
                best, best_agreement = fan, agreement
    return best


def _fit(
    body: np.ndarray, hull: np.ndarray, near: str, step: int, shape: tuple[int, ...]
) -> FanGeometry | None:
    """Fits a fan whose apex is at the `near` edge to masks that are reduced by `step`."""
    sideways, flipped = near in ("left", "right"), near in ("top", "left")
    body, hull = ((m.T if sideways else m)[:: -1 if flipped else 1] for m in (body, hull))
    fit = _fit_upright(body, hull)
    if fit is None:
        return None
    across, along, inner, outer, half_angle = fit
    along = hull.shape[0] - along if flipped else along
    x, y = (along, across) if sideways else (across, along)
    apex, hole = (float(x * step), float(y * step)), float(inner * step)
    return FanGeometry((shape[0], shape[1]), near, apex, hole, outer * step, half_angle)


def darken_surround(image: np.ndarray, fan: FanGeometry, surround: float) -> np.ndarray:
    """Returns the picture with a bright surround set to its darkest value.

    A bright surround would otherwise read as an echo all along the rim.
    """
    if not surround > 0 or not surround > (darkest := np.nanmin(image)):
        return image
    inside = fan.mask().view(np.uint8)
    core = cv2.erode(inside, np.ones((11, 11), np.uint8))
    rim = ((image >= 0.9 * surround) & (core == 0)).view(np.uint8)
    return np.where(cv2.dilate(rim, np.ones((3, 3), np.uint8)), darkest, image)


def fits_inside(image: np.ndarray, fan: FanGeometry) -> bool:
    """Returns whether the picture has this fan's shape, and is blank outside the fan."""
    if image.shape != fan.shape:
        return False
    foreground, step = _foreground(image)
    px, py = pixel_centres(foreground.shape)
    outside = foreground[~fan.covers(px * step, py * step)]
    return bool(outside.size and outside.mean() < _MAX_OUTSIDE * 255)
