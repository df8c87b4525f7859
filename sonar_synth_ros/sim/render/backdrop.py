"""Composites simulated objects into a real ping, which keeps its floor, noise and speckle."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from ...sonar import Annotation, Canvas
from ...sonar.geometry import pixel_centres
from ...sonar.intensity import scale_intensity
from ..sampling import decibels
from .echoes import Echoes
from .receiver import Receiver

# The step, in range bins and beams, at which a smooth image is sampled.
_COARSE = 4


def _in_polar(smooth: np.ndarray, canvas: Canvas) -> np.ndarray:
    """Resamples a smooth image from the canvas to the ping's range bins and beams."""
    px, py = (centres[::_COARSE, ::_COARSE] for centres in pixel_centres(canvas.geometry.shape))
    x, y = (each.astype(np.float32) for each in canvas.from_input(px, py))
    coarse = cv2.remap(smooth, x, y, cv2.INTER_NEAREST)
    return cv2.resize(coarse, canvas.geometry.shape[::-1])


def composite_into(
    rng: Generator, echoes: Echoes, canvas: Canvas, real: np.ndarray, valid: np.ndarray
) -> tuple[np.ndarray, list[Annotation]]:
    """Adds simulated echoes and their shadows to a real 8-bit image.

    `echoes` must have no floor. `real` is a real ping as `canvas` would draw it, and `valid` marks
    the pixels that it covers. Returns the new image, and the annotations in the simulated ping's
    own pixels.
    """
    # A display's curve is unknown, so a plausible one is undone and applied again.
    gamma = rng.uniform(0.2, 0.35)
    power = cv2.LUT(real, (np.arange(256, dtype=np.float32) / 255) ** np.float32(1 / gamma))
    median = max(float(np.median(power[::4, ::4][valid[::4, ::4]])), 1e-4)
    local = cv2.blur(power, (7, 7))
    speckle = np.minimum((power + median / 50) / (local + median / 50), 6)

    echo_gain = median * decibels(rng, 6, 19)
    receiver = Receiver.random(rng, *echoes.power.shape)
    echo = echo_gain * np.maximum(canvas.draw(receiver.spread(echoes.power)), 0)
    shade = canvas.draw(echoes.shade)
    mixed = power * np.maximum(shade, decibels(rng, -14, -3)) + echo * speckle
    picture = np.zeros_like(real)
    picture[valid] = scale_intensity(mixed[valid][None] ** np.float32(gamma))[0]

    # The real ping's own level is the noise that decides how visible each target is.
    noise_floor = 1.5 * (_in_polar(local, canvas) + median / 2) / echo_gain
    receiver = replace(receiver, noise_floor=noise_floor, gain=np.ones_like(echoes.power))
    return picture, echoes.annotations(receiver)
