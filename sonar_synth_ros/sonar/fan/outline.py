"""Finds a drawn fan's outline from the picture alone."""

import math
import statistics

import cv2
import numpy as np

from ..geometry import NEAR_EDGES, FanGeometry, pixel_centres

RINGING = 3
"""Counts of ripple that JPEG and video leave in the surround."""
_WORK_SIZE = 256
_MIN_AGREEMENT = 0.93
_MIN_SPAN = 0.45
_MIN_SURROUND = 0.08


def corner_values(image: np.ndarray) -> np.ndarray:
    """In rising order."""
    return np.sort(image[:: image.shape[0] - 1, :: image.shape[1] - 1], axis=None)


def surround_of(image: np.ndarray) -> float:
    corners = corner_values(image)
    # Text or the fan itself may take a corner: choose the value that others share.
    return float(corners[1] if corners[0] == corners[1] else corners[2])


def _painted(image: np.ndarray) -> tuple[np.ndarray, int]:
    """The share of each block (0 to 255) that differs from the surround, and the block's size."""
    step = math.ceil(max(image.shape) / _WORK_SIZE)
    step = min(step, *image.shape)
    surround = surround_of(image)
    differs = ~np.isnan(image) if math.isnan(surround) else image != image.dtype.type(surround)
    whole = differs[: image.shape[0] // step * step, : image.shape[1] // step * step]
    size = whole.shape[1] // step, whole.shape[0] // step
    return cv2.resize(whole.view(np.uint8) * 255, size, interpolation=cv2.INTER_AREA), step


def _fit_upright(body: np.ndarray, hull: np.ndarray) -> tuple[float, ...] | None:
    """Apex, inner and outer radius and half angle of a sector with its apex at the bottom."""
    rows = np.flatnonzero(hull.any(axis=1))
    left = hull[rows].argmax(axis=1)
    right = hull.shape[1] - hull[rows, ::-1].argmax(axis=1)
    width = right - left
    widest = len(width) - 1 - int(width[::-1].argmax())
    margin = 1 + (len(width) - widest) // 10
    sides = slice(widest + margin, len(width) - margin)
    if len(width[sides]) < 4:
        return None
    heights, halves = (rows[sides] + 0.5).tolist(), (width[sides] / 2).tolist()
    slope, offset = statistics.linear_regression(heights, halves)
    straight = np.abs(slope * (rows[sides] + 0.5) + offset - width[sides] / 2).max()
    if slope > -0.08 or straight > 2 + 0.02 * width.max():
        return None
    apex_x, apex_y = float(np.mean(left[sides] + right[sides]) / 2), -offset / slope
    half_angle = math.atan(-slope)

    columns = np.flatnonzero(hull.any(axis=0))
    arc = np.hypot(columns + 0.5 - apex_x, apex_y - hull[:, columns].argmax(axis=0))
    outer = statistics.median(arc.tolist())
    if np.count_nonzero(np.abs(arc - outer) > 1 + 0.01 * len(columns)) > 0.15 * len(columns):
        return None
    axis = body[:, max(0, int(apex_x) - 2) : int(apex_x) + 3].sum(axis=1) > 0
    # The hole ends at the first echo on the axis, and no farther out than its corners.
    inner = min(
        apex_y - (len(axis) - int(axis[::-1].argmax())),
        (apex_y - rows[-1] - 1) / math.cos(half_angle),
    )
    return apex_x, apex_y, max(inner, 0.0), outer, half_angle


def _agreement(fan: FanGeometry, body: np.ndarray, hull: np.ndarray, step: int) -> float:
    px, py = pixel_centres(hull.shape)
    sector = fan.covers(px * step, py * step)
    return int(np.count_nonzero(sector & hull)) / max(1, int(np.count_nonzero(sector | body)))


def find_fan(image: np.ndarray, near: str | None = None) -> FanGeometry | None:
    """The sector that a picture shows on an even surround, or None if it shows none."""
    painted, step = _painted(image)
    if np.count_nonzero(painted < 128) < _MIN_SURROUND * painted.size:
        return None
    # Opening removes labels, grid lines and JPEG ringing around the fan.
    solid = cv2.morphologyEx(
        (painted > 100).view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)
    )
    solid = cv2.morphologyEx(solid, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    contours, _ = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not contours:
        return None
    areas = [cv2.contourArea(contour) for contour in contours]
    by_size = sorted(range(len(areas)), key=areas.__getitem__, reverse=True)
    # The largest piece alone leaves out a colour bar; all pieces join a fan broken by dark bands.
    best, best_agreement = None, _MIN_AGREEMENT
    for count in sorted({1, sum(area >= 0.01 * max(areas) for area in areas)}):
        pieces = [contours[index] for index in by_size[:count]]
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
    sideways, reversed_ = near in ("left", "right"), near in ("top", "left")
    body, hull = ((m.T if sideways else m)[:: -1 if reversed_ else 1] for m in (body, hull))
    fit = _fit_upright(body, hull)
    if fit is None:
        return None
    across, along, inner, outer, half_angle = fit
    along = hull.shape[0] - along if reversed_ else along
    x, y = (along, across) if sideways else (across, along)
    apex = float(x * step), float(y * step)
    return FanGeometry(
        (shape[0], shape[1]), near, apex, float(inner * step), outer * step, half_angle
    )


def darken_surround(image: np.ndarray, fan: FanGeometry, surround: float) -> np.ndarray:
    """A bright surround would read as an echo all along the rim."""
    if not surround > 0 or not surround > (darkest := np.nanmin(image)):
        return image
    inside = fan.covers(*pixel_centres(fan.shape)).view(np.uint8)
    core = cv2.erode(inside, np.ones((11, 11), np.uint8))
    rim = ((image >= 0.9 * surround) & (core == 0)).view(np.uint8)
    return np.where(cv2.dilate(rim, np.ones((3, 3), np.uint8)), darkest, image)


def fits_inside(image: np.ndarray, fan: FanGeometry) -> bool:
    """Whether the picture is blank outside this fan."""
    if image.shape != fan.shape:
        return False
    painted, step = _painted(image)
    px, py = pixel_centres(painted.shape)
    outside = painted[~fan.covers(px * step, py * step)]
    return bool(outside.size and outside.mean() < 0.1 * 255)
