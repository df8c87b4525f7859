"""One sonar frame, and how a bare picture becomes one."""

import logging
import math
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from ..errors import SonarError
from ..settings.lists import numbers_in
from ..settings.options import GeometryOptions
from .axes import OPTICAL, X_FORWARD, Axes
from .colour import to_grey
from .depth import Pinhole, base_image, depth_to_polar
from .fan.finder import FanFinder
from .fan.layout import looks_polar
from .fan.outline import darken_surround, fits_inside
from .geometry import (
    FanGeometry,
    Geometry,
    PlainGeometry,
    PolarGeometry,
    UnknownLayout,
    pixel_centres,
)
from .intensity import scale_intensity
from .resample import to_polar

MIN_SIDE, MAX_SIDE = 8, 16_384
MAX_PIXELS = 2**25
_MAX_DEPTH_STEP, _MAX_SLACK = 0.04, 0.03
_TRANSPOSED = {"top": "left", "bottom": "right", "left": "top", "right": "bottom"}
# The share by which a given aperture may differ from a drawn fan's, without a warning.
_FOV_TOLERANCE = 0.15

_log = logging.getLogger(__name__)


def check_size(height: int, width: int) -> None:
    if min(height, width) < MIN_SIDE:
        raise SonarError(f"a {width}x{height} frame is too small: sides start at {MIN_SIDE} pixels")
    if max(height, width) > MAX_SIDE or height * width > MAX_PIXELS:
        raise SonarError(
            f"a {width}x{height} frame is too large: the limits are {MAX_SIDE} pixels a side "
            f"and {MAX_PIXELS} in all"
        )


@dataclass(frozen=True, eq=False)
class Ping:
    """One channel of samples, laid out as they arrived."""

    image: np.ndarray
    geometry: Geometry
    axes: Axes = X_FORWARD

    @cached_property
    def scaled(self) -> np.ndarray:
        """The image on the common 8-bit scale."""
        return scale_intensity(self.image, self.geometry)

    @property
    def is_blank(self) -> bool:
        """Whether every sample has one value, as when the sonar does not transmit."""
        views = self.image[::16, ::16], self.image
        return not any(np.fmin.reduce(each, None) < np.fmax.reduce(each, None) for each in views)

    def scaled_polar(self) -> np.ndarray:
        """The same, with range running down from row 0."""
        return to_polar(self.scaled, self.geometry)


def base_ping(depth: np.ndarray, rng: np.random.Generator) -> Ping:
    """A depth frame's base image. As for a camera that looks ahead and down, the bottom is near."""
    grey = cv2.cvtColor(base_image(depth, rng), cv2.COLOR_BGR2GRAY)
    return Ping(grey, PlainGeometry((grey.shape[0], grey.shape[1]), "bottom"))


def _is_smooth(image: np.ndarray) -> bool:
    """Neighbouring depths are nearly equal, and neighbouring echoes are not, for their speckle."""
    rows = np.nan_to_num(image[:: max(1, len(image) // 32)].astype(np.float32), False, 0, 0, 0)
    left, right = rows[:, :-1], rows[:, 1:]
    is_known = (left > 0) & (right > 0)
    steps = np.abs(left - right)[is_known] / left[is_known]
    return not steps.size or bool(np.median(steps) < _MAX_DEPTH_STEP)


def _looks_like_depth(image: np.ndarray, camera: Pinhole | None) -> bool:
    """A stray +inf may be a sonar's overflow; a far plane is a whole patch of them."""
    if camera is not None:
        return image.dtype in (np.float32, np.uint16) and _is_smooth(image)
    return image.dtype.kind == "f" and bool(np.isposinf(image[::4, ::4]).mean() > 0.02)


class PingBuilder:
    """Gives geometry to a stream of pictures that carry none."""

    def __init__(self, options: GeometryOptions | None = None) -> None:
        self._options = options or GeometryOptions()
        self._find_fan = FanFinder(is_sure=self._options.layout == "fan")
        self._is_depth = self._options.layout in ("depth", "depth_ping")
        self._polar_shape: tuple[int, ...] | None = None
        self._noise = np.random.default_rng(0)
        self._has_warned = False

    def __call__(
        self, image: np.ndarray, camera: Pinhole | None = None, *, is_depth: bool = False
    ) -> Ping:
        """Colour is BGR, as OpenCV gives it. `is_depth` says that its message declares depth."""
        is_picture = image.ndim == 2 or (image.ndim == 3 and 1 <= image.shape[2] <= 4)
        if not is_picture or image.dtype.kind not in "uif":
            raise SonarError(f"expected a 2-D array of numbers, not {image.dtype} {image.shape}")
        check_size(*image.shape[:2])
        image = to_grey(image)
        if self._options.layout == "auto":
            # A depth camera does not see its far plane in every frame.
            still = self._is_depth and image.dtype != np.uint8
            self._is_depth = is_depth or still or _looks_like_depth(image, camera)
        axes = self._options.axes
        if self._is_depth:
            return replace(
                self._from_depth(image, camera), axes=X_FORWARD if axes == "body" else OPTICAL
            )
        geometry = self._geometry(image)
        if isinstance(geometry, FanGeometry) and not self._options.apex:
            image = darken_surround(image, geometry, self._find_fan.surround)
        return Ping(image, geometry, OPTICAL if axes == "optical" else X_FORWARD)

    def _from_depth(self, depth: np.ndarray, camera: Pinhole | None) -> Ping:
        options = self._options
        if options.layout != "depth_ping":
            return base_ping(depth, self._noise)
        if camera is None and options.fov is None:
            raise SonarError("layout depth_ping needs the camera's CameraInfo, or its fov")
        camera = camera or Pinhole.centred(depth.shape, math.radians(options.fov or 0))
        image, geometry = depth_to_polar(depth, camera, options.window)
        return Ping(image, geometry.mirrored() if options.mirror else geometry)

    def _geometry(self, image: np.ndarray) -> Geometry:
        options = self._options
        shape = image.shape[0], image.shape[1]
        fov = None if options.fov is None else math.radians(options.fov)
        near = None if options.near == "auto" else options.near
        grid_near = _TRANSPOSED[near or "top"] if options.transpose else near or "top"
        if options.layout == "plain":
            return PlainGeometry(shape, grid_near, options.window)
        if options.apex:
            return _stated_fan(shape, near, options)
        fan = None if options.layout == "polar" else self._find_fan(image, near)
        if fan is None and options.layout != "fan" and self._is_polar(image, grid_near):
            mirror = options.mirror != (options.first_beam == "starboard")
            return PolarGeometry.even(
                shape, fov=fov, window=options.window, near=grid_near, mirror=mirror
            )
        if fan := fan or self._find_fan.with_earlier(image, near):
            self._compare_apertures(math.degrees(2 * fan.half_angle))
            return replace(fan, window=options.window, fov=fov, mirror=options.mirror)
        if options.layout == "fan" and (fan := _filling(image, near, fov)):
            return replace(fan, window=options.window, mirror=options.mirror)
        return UnknownLayout(shape, near or "bottom")

    def _compare_apertures(self, drawn: float) -> None:
        given = self._options.fov
        if given and abs(given / drawn - 1) > _FOV_TOLERANCE and not self._has_warned:
            self._has_warned = True
            _log.warning(
                "the fan is drawn %.0f degrees wide, but bearings follow fov, which is %g: "
                "leave fov out to use the fan's own",
                drawn,
                given,
            )

    def _is_polar(self, image: np.ndarray, near: str) -> bool:
        """Options that only a polar picture has are evidence, and so is the picture before."""
        options = self._options
        if options.layout == "polar" or options.transpose or options.first_beam == "starboard":
            return True
        if self._polar_shape != image.shape and looks_polar(image, near in ("top", "bottom")):
            self._polar_shape = image.shape
        return self._polar_shape == image.shape


def _edge_middles(shape: tuple[int, ...]) -> dict[str, tuple[float, float]]:
    height, width = shape
    x, y = width / 2, height / 2
    return {"bottom": (x, height), "top": (x, 0), "left": (0, y), "right": (width, y)}


def _stated_fan(shape: tuple[int, int], near: str | None, options: GeometryOptions) -> FanGeometry:
    """Unless `near` is given, the fan opens toward the middle of the picture."""
    (x, y), radius, window = numbers_in(options.apex), options.radius or 0, options.window
    across, down = x / shape[1] - 0.5, y / shape[0] - 0.5
    sideways = "right" if across > 0 else "left"
    near = near or (sideways if abs(across) > abs(down) else "bottom" if down > 0 else "top")
    inner, half = (
        radius * window[0] / window[1] if window else 0.0,
        math.radians(options.fov or 0) / 2,
    )
    fan = FanGeometry(shape, near, (x, y), inner, radius, half, window, mirror=options.mirror)
    if not fan.covers(*(each[::4, ::4] for each in pixel_centres(shape))).any():
        raise SonarError(
            f"a fan with its apex at {options.apex} lies outside the {shape[1]}x{shape[0]} frame"
        )
    return fan


def _filling(image: np.ndarray, near: str | None, fov: float | None) -> FanGeometry | None:
    """A fan with no visible outline, if the picture is just as wide as one that fills it."""
    if fov is None:
        raise SonarError(
            "no fan outline shows in the frame: give its aperture (fov) with its apex and radius, "
            "or choose another layout"
        )
    shape, near = (image.shape[0], image.shape[1]), near or "bottom"
    outer, width = shape if near in ("top", "bottom") else shape[::-1]
    fan = FanGeometry(shape, near, _edge_middles(shape)[near], 0.0, outer, fov / 2)
    is_tight = abs(2 * outer * math.sin(fov / 2) / width - 1) < _MAX_SLACK
    return fan if (is_tight and fits_inside(image, fan)) or image.min() == image.max() else None
