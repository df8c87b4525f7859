"""The one style pipeline behind the node, the command, the simulator and training."""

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
_GRAIN = 6
# Mirrored round the picture, since a network styles its input's border less.
_MARGIN = 12


def with_grain(image: np.ndarray, rng: Generator) -> np.ndarray:
    """Faint noise, from which a network can make speckle where its input has none."""
    grain = rng.integers(-_GRAIN, _GRAIN, image.shape, np.int16, endpoint=True)
    return (image + grain).clip(0, 255).astype(np.uint8)


class Stylist:
    """Gives pings a style. Size and geometry stay as they are, and so do labels."""

    def __init__(self, style: str = StyleOptions.style, device: str = "auto") -> None:
        self.device = choose_device(device)
        self._rng = np.random.default_rng(0)
        self._chosen: tuple[StyleModel, Blend, Runtime] | None = None
        self.switch(style)

    def switch(self, style: str) -> None:
        """Safe while another thread styles. If it fails, the old style stays."""
        model, blend = find_style(style)
        if self._chosen and self._chosen[0] == model:
            run = self._chosen[2]
        else:
            run = cuda_runtime(model) if self.device == "cuda" else onnx_runtime(model)
        self._chosen = model, blend, run

    def __call__(self, ping: Ping) -> Ping:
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
