"""Provides `Stylist`, which styles pings for the node, the command, the simulator and training."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from ..errors import SonarError
from ..networks.devices import choose_device
from ..settings.options import StyleOptions
from ..sonar import Ping, from_polar
from .model import Blend, StyleModel, find_style
from .runtime import Runtime, cuda_runtime, onnx_runtime

MAX_PIXELS = 2**23
"""The most cells (range bins times beams) that a styled ping may have."""
# The largest noise that is added to the input, in grey levels.
_GRAIN = 6
# This many pixels are mirrored round the image, since a network styles its input's border less.
_MARGIN = 12


def with_grain(image: np.ndarray, rng: Generator) -> np.ndarray:
    """Returns the 8-bit image plus faint noise, from which a network can make speckle.

    Without it, a network has nothing to make speckle from where its input is smooth.
    """
    grain = rng.integers(-_GRAIN, _GRAIN, image.shape, np.int16, endpoint=True)
    return (image + grain).clip(0, 255).astype(np.uint8)


class Stylist:
    """Gives pings a style. Their size and geometry stay as they are, and so do their labels.

    `style` is a style's name, a blend such as NAME=0.7,OTHER=0.3, or a model folder. `device` is
    auto, cpu or cuda. It raises `SonarError` if either is not available.
    """

    def __init__(self, style: str = StyleOptions.style, device: str = "auto") -> None:
        self.device = choose_device(device)
        self._rng = np.random.default_rng(0)
        self._chosen: tuple[StyleModel, Blend, Runtime] | None = None
        self.switch(style)

    def switch(self, style: str) -> None:
        """Changes the style, which is safe while another thread is styling a ping.

        If it raises `SonarError`, the previous style stays.
        """
        model, blend = find_style(style)
        if self._chosen and self._chosen[0] == model:
            run = self._chosen[2]
        else:
            run = cuda_runtime(model) if self.device == "cuda" else onnx_runtime(model)
        self._chosen = model, blend, run

    def __call__(self, ping: Ping) -> Ping:
        """Returns the ping with a styled 8-bit image, or raises `SonarError` if it is too large."""
        assert self._chosen
        model, blend, run = self._chosen
        polar = ping.scaled_polar()
        if polar.size > MAX_PIXELS:
            raise SonarError(f"styles take up to {MAX_PIXELS} cells, and this has {polar.size}")
        bottom, right = (_MARGIN + -side % 4 for side in polar.shape)
        padded = cv2.copyMakeBorder(polar, _MARGIN, bottom, _MARGIN, right, cv2.BORDER_REFLECT)
        styled = run(with_grain(padded, self._rng), blend)[_MARGIN:-bottom, _MARGIN:-right]
        styled = cv2.addWeighted(styled, model.strength, polar, 1 - model.strength, 0)
        # Black is kept for a fan's surround, so that its outline shows.
        return replace(ping, image=from_polar(np.maximum(styled, 1), ping.geometry))
