"""Works out the geometry of bare pictures, and turns them into pings."""

import logging
import math
from dataclasses import replace

import numpy as np

from ..errors import SonarError
from ..settings.lists import parse_numbers
from ..settings.options import GeometryOptions
from .axes import OPTICAL, X_FORWARD
from .colour import to_grey
from .depth import Pinhole, depth_to_polar
from .fan.finder import FanFinder
from .fan.layout import looks_polar
from .fan.outline import darken_surround, fits_inside
from .geometry import FanGeometry, Geometry, PlainGeometry, PolarGeometry, UnknownLayout
from .ping import Ping, base_ping, check_size

# In a depth frame, the median relative step between neighbouring pixels is below this.
_MAX_DEPTH_STEP = 0.04
# A float frame with more than this share of +inf shows a depth camera's far plane.
_MIN_FAR_PLANE = 0.02
# The share by which a picture's width may differ from that of a fan which fills it.
_WIDTH_TOLERANCE = 0.03
_TRANSPOSED = {"top": "left", "bottom": "right", "left": "top", "right": "bottom"}
# The share by which a given aperture may differ from a drawn fan's, without a warning.
_FOV_TOLERANCE = 0.15

_log = logging.getLogger(__name__)


def _is_smooth(image: np.ndarray) -> bool:
    """Returns whether neighbouring pixels are nearly equal, as depths are and speckle is not."""
    rows = np.nan_to_num(image[:: max(1, len(image) // 32)].astype(np.float32), False, 0, 0, 0)
    left, right = rows[:, :-1], rows[:, 1:]
    is_known = (left > 0) & (right > 0)
    steps = np.abs(left - right)[is_known] / left[is_known]
    return not steps.size or bool(np.median(steps) < _MAX_DEPTH_STEP)


def _looks_like_depth(image: np.ndarray, camera: Pinhole | None) -> bool:
    """Returns whether a frame seems to come from a depth camera.

    A stray +inf may be a sonar's overflow, whereas a far plane is a whole patch of them.
    """
    if camera is not None:
        return image.dtype in (np.float32, np.uint16) and _is_smooth(image)
    return image.dtype.kind == "f" and bool(np.isposinf(image[::4, ::4]).mean() > _MIN_FAR_PLANE)


class PingBuilder:
    """Turns a stream of pictures that carry no geometry into pings.

    It infers from the pictures whatever `options` do not state, and remembers earlier pictures, so
    each stream needs its own builder.
    """

    def __init__(self, options: GeometryOptions | None = None) -> None:
        self._options = options or GeometryOptions()
        self._find_fan = FanFinder(assume_fan=self._options.layout == "fan")
        self._is_depth = self._options.layout in ("depth", "depth_ping")
        self._polar_shape: tuple[int, ...] | None = None
        self._noise = np.random.default_rng(0)
        self._has_warned = False

    def __call__(
        self, image: np.ndarray, camera: Pinhole | None = None, *, is_depth: bool = False
    ) -> Ping:
        """Returns the ping of the stream's next picture, or raises `SonarError` if it is unusable.

        `image` is (height, width) or (height, width, channels), with colour as BGR, as OpenCV gives
        it. `camera` holds the intrinsics of any `CameraInfo` that came with it. `is_depth` says
        that its message declares it to be a depth frame.
        """
        is_picture = image.ndim == 2 or (image.ndim == 3 and 1 <= image.shape[2] <= 4)
        if not is_picture or image.dtype.kind not in "uif":
            raise SonarError(f"expected a 2-D array of numbers, not {image.dtype} {image.shape}")
        check_size(*image.shape[:2])
        image = to_grey(image)
        if self._options.layout == "auto":
            # A depth camera does not see its far plane in every frame.
            stays_depth = self._is_depth and image.dtype != np.uint8
            self._is_depth = is_depth or stays_depth or _looks_like_depth(image, camera)
        axes = self._options.axes
        if self._is_depth:
            ping = self._from_depth(image, camera)
            return replace(ping, axes=X_FORWARD if axes == "body" else OPTICAL)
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
        if fan := fan or self._find_fan.find_in_accumulated(image, near):
            self._compare_apertures(math.degrees(2 * fan.half_angle))
            return replace(fan, window=options.window, fov=fov, mirror=options.mirror)
        if options.layout == "fan" and (fan := _fan_filling_picture(image, near, fov)):
            return replace(fan, window=options.window, mirror=options.mirror)
        return UnknownLayout(shape, near or "bottom")

    def _compare_apertures(self, drawn: float) -> None:
        """Warns once if `fov` disagrees with the drawn fan's aperture, in degrees."""
        given = self._options.fov
        if given and abs(given / drawn - 1) > _FOV_TOLERANCE and not self._has_warned:
            self._has_warned = True
            _log.warning(
                f"the fan is drawn {drawn:.0f} degrees wide, but bearings follow fov, which is "
                f"{given:g}: leave fov out to use the fan's own"
            )

    def _is_polar(self, image: np.ndarray, near: str) -> bool:
        """Returns whether the picture is polar.

        Options that only a polar picture has count as evidence, and so does an earlier polar
        picture of the same shape.
        """
        options = self._options
        if options.layout == "polar" or options.transpose or options.first_beam == "starboard":
            return True
        if self._polar_shape != image.shape and looks_polar(image, near in ("top", "bottom")):
            self._polar_shape = image.shape
        return self._polar_shape == image.shape


def _stated_fan(shape: tuple[int, int], near: str | None, options: GeometryOptions) -> FanGeometry:
    """Returns the fan that the options `apex`, `radius` and `fov` state.

    Unless `near` is given, the fan opens toward the middle of the picture.
    """
    x, y = parse_numbers(options.apex)
    radius, window = options.radius or 0, options.window
    across, down = x / shape[1] - 0.5, y / shape[0] - 0.5
    sideways = "right" if across > 0 else "left"
    near = near or (sideways if abs(across) > abs(down) else "bottom" if down > 0 else "top")
    inner = radius * window[0] / window[1] if window else 0.0
    half = math.radians(options.fov or 0) / 2
    fan = FanGeometry(shape, near, (x, y), inner, radius, half, window, mirror=options.mirror)
    if not fan.mask(4).any():
        raise SonarError(
            f"a fan with its apex at {options.apex} lies outside the {shape[1]}x{shape[0]} frame"
        )
    return fan


def _fan_filling_picture(
    image: np.ndarray, near: str | None, fov: float | None
) -> FanGeometry | None:
    """Returns a fan that fills a picture with no visible outline, or None if none fits.

    The picture must be uniform, or else just as wide as the fan and blank outside it.
    """
    if fov is None:
        raise SonarError(
            "no fan outline shows in the frame: give its aperture (fov) with its apex and radius, "
            "or choose another layout"
        )
    shape, near = (image.shape[0], image.shape[1]), near or "bottom"
    outer, width = shape if near in ("top", "bottom") else shape[::-1]
    x, y = shape[1] / 2, shape[0] / 2
    apex = {"bottom": (x, 2 * y), "top": (x, 0), "left": (0, y), "right": (2 * x, y)}[near]
    fan = FanGeometry(shape, near, apex, 0.0, outer, fov / 2)
    is_tight = abs(2 * outer * math.sin(fov / 2) / width - 1) < _WIDTH_TOLERANCE
    return fan if (is_tight and fits_inside(image, fan)) or image.min() == image.max() else None
