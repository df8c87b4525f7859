"""One sonar frame, and how a bare picture becomes one."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from ..errors import SonarError
from ..options import GeometryOptions
from .axes import X_FORWARD, Axes
from .colour import to_grey
from .depth import Pinhole, base_image, depth_to_polar
from .fan_finder import FanFinder
from .geometry import FanGeometry, Geometry, PlainGeometry, PolarGeometry
from .intensity import scale_intensity
from .outline import darken_surround
from .resample import to_polar

MIN_SIDE, MAX_SIDE = 8, 16_384
MAX_PIXELS = 2**25
_TRANSPOSED = {"top": "left", "bottom": "right", "left": "top", "right": "bottom"}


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

    def scaled_polar(self) -> np.ndarray:
        """The same, with range running down from row 0."""
        return to_polar(self.scaled, self.geometry)


def base_ping(depth: np.ndarray, rng: np.random.Generator) -> Ping:
    """A depth frame's base image. As for a camera that looks ahead and down, the bottom is near."""
    grey = cv2.cvtColor(base_image(depth, rng), cv2.COLOR_BGR2GRAY)
    return Ping(grey, PlainGeometry((grey.shape[0], grey.shape[1]), "bottom"))


def _looks_like_depth(image: np.ndarray, camera: Pinhole | None) -> bool:
    """A stray +inf may be a sonar's overflow; a far plane is a whole patch of them."""
    if camera is not None:
        return image.dtype in (np.float32, np.uint16)
    return image.dtype.kind == "f" and bool(np.isposinf(image[::4, ::4]).mean() > 0.02)


class PingBuilder:
    """Gives geometry to a stream of pictures that carry none."""

    def __init__(self, options: GeometryOptions | None = None) -> None:
        self._options = options or GeometryOptions()
        self._find_fan = FanFinder(is_sure=self._options.layout == "fan")
        self._is_depth = self._options.layout in ("depth", "depth_ping")
        self._noise = np.random.default_rng(0)

    def __call__(self, image: np.ndarray, camera: Pinhole | None = None) -> Ping:
        """Colour is BGR, as OpenCV gives it."""
        is_picture = image.ndim == 2 or (image.ndim == 3 and 1 <= image.shape[2] <= 4)
        if not is_picture or image.dtype.kind not in "uif":
            raise SonarError(f"expected a 2-D array of numbers, not {image.dtype} {image.shape}")
        check_size(*image.shape[:2])
        image = to_grey(image)
        if self._options.layout == "auto":
            # A depth camera does not see its far plane in every frame.
            still = self._is_depth and image.dtype != np.uint8
            self._is_depth = still or _looks_like_depth(image, camera)
        if self._is_depth:
            return self._from_depth(image, camera)
        geometry = self._geometry(image)
        if isinstance(geometry, FanGeometry):
            image = darken_surround(image, geometry)
        return Ping(image, geometry)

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
        if options.layout != "polar" and (fan := self._find_fan(image, near)):
            return replace(fan, window=options.window, fov=fov, mirror=options.mirror)
        if options.layout == "fan":
            return replace(_filling(shape, near, fov), window=options.window, mirror=options.mirror)
        mirror = options.mirror != (options.first_beam == "starboard")
        return PolarGeometry.even(
            shape, fov=fov, window=options.window, near=grid_near, mirror=mirror
        )


def _filling(shape: tuple[int, int], near: str | None, fov: float | None) -> FanGeometry:
    """A fan with no visible outline: its apex is mid-edge and its arc touches the far edge."""
    if fov is None:
        raise SonarError(
            "no fan outline shows in the frame: give its aperture (fov) and near edge (near), "
            "or choose another layout"
        )
    height, width = shape
    near = near or "bottom"
    apex, outer = {
        "bottom": ((width / 2, height), height),
        "top": ((width / 2, 0), height),
        "left": ((0, height / 2), width),
        "right": ((width, height / 2), width),
    }[near]
    return FanGeometry(shape, near, apex, 0.0, outer, fov / 2)
