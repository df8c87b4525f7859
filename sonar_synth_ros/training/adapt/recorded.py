"""Reads a user's recordings, and fits the simulation to the sonar that made them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import SonarError
from ...settings.options import GeometryOptions
from ...sim import Simulator
from ...sim.shapes.targets import UNITS
from ...sonar import Canvas, Ping, PlainGeometry, PolarGeometry, canvas_for
from ..detector.augment import LabelledCanvas
from ..real_pings import sample_pings
from .recipe import AdaptRecipe

# A target can be learnt if its length lies between these shares of the range. The first is about
# six pixels.
_SPANS = 0.02, 1.0
# In use, a box gets a mesh's class only if its length lies between these multiples of the mesh's.
_MIN_BOX_SIZE, _MAX_BOX_SIZE = 0.2, 2.5


@dataclass(frozen=True, eq=False)
class RealFrame:
    """A real frame on its canvas, with what is known of the sonar that took it."""

    cropper: LabelledCanvas
    sonar: dict[str, Any]
    """The simulator's settings that give a ping of the same geometry."""
    length: float | None
    """The length of the frame's range window in metres, if it is known."""

    @staticmethod
    def of(canvas: Canvas, cropper: LabelledCanvas) -> RealFrame:
        """Returns the frame that `cropper` holds, with the sonar that its canvas describes."""
        geometry = canvas.geometry
        if isinstance(geometry, PlainGeometry):
            sonar, span = {"side_scan_share": 1.0}, float(geometry.polar_shape[0])
        else:
            inner, outer, first, last = geometry.sector
            span, fov = outer - inner, math.degrees(abs(last - first))
            sonar = {"fov": min(max(fov, 10), 170), "near_share": inner / outer}
            if isinstance(geometry, PolarGeometry):
                bins, beams = geometry.polar_shape
                sonar |= {"bins": min(max(bins, 32), 640), "beams": min(max(beams, 16), 512)}
        metres = canvas.metres_per_pixel
        return RealFrame(cropper, sonar, metres and metres * span / canvas.unit)


def read_recordings(recipe: AdaptRecipe) -> list[RealFrame]:
    """Returns up to `recipe.frames` unlabelled frames, spread evenly over the recordings."""

    def keep(ping: Ping) -> RealFrame:
        canvas = canvas_for(ping.geometry, recipe.canvas)
        return RealFrame.of(canvas, LabelledCanvas.of(canvas, ping, [], []))

    options = GeometryOptions(**recipe.geometry)
    return sample_pings(recipe.recordings, options, recipe.topic, recipe.frames, keep)


def _check_size(spec: str, size: float, length: float) -> None:
    """Raises `SonarError` if a mesh's size does not suit the range's length, both in metres."""
    if _SPANS[0] <= size / length <= _SPANS[1]:
        return
    facts = f"{spec} is {size:.3g} m long, and the recording's range spans {length:.3g} m"
    if size < length:
        raise SonarError(
            f"{facts}: it would be a speck. Check the mesh's units, or record at a range under "
            f"{size / _SPANS[0]:.3g} m"
        )
    likely = [unit for unit, metres in UNITS.items() if metres < 1 and size * metres <= length]
    units = " or :".join(likely or ["mm"])
    raise SonarError(f"{facts}. If the mesh is not in metres, add :{units}")


def _mesh_sizes(simulator: Simulator) -> dict[str, dict[str, float]]:
    """Returns each mesh's length in metres, by its class and then by its `--target` text.

    Built-in shapes are left out, since they come in many sizes.
    """
    sizes: dict[str, dict[str, float]] = {}
    for spec, found in zip(simulator.config.targets, simulator.targets, strict=True):
        if found.size:
            sizes.setdefault(found.label, {})[spec] = found.size
    return sizes


def fitted(recipe: AdaptRecipe, simulator: Simulator, frames: Sequence[RealFrame]) -> AdaptRecipe:
    """Returns the recipe with its targets' sizes fitted to the frames' range, where that is known.

    Meshes are then simulated at their true size, and in use a box must be near that size to get the
    mesh's class. Raises `SonarError` if a mesh is too small or too large for the range.
    """
    lengths = [frame.length for frame in frames if frame.length]
    spans, sizes = dict(recipe.simulation.spans), dict(recipe.sizes)
    for label, meshes in _mesh_sizes(simulator).items() if lengths else ():
        for spec, size in meshes.items():
            _check_size(spec, size, float(np.median(lengths)))
        low, high = min(meshes.values()), max(meshes.values())
        shares = np.clip((0.8 * low / max(lengths), 1.25 * high / min(lengths)), *_SPANS)
        spans.setdefault(label, tuple(shares.tolist()))
        sizes.setdefault(label, (_MIN_BOX_SIZE * low, _MAX_BOX_SIZE * high))
    return recipe.changed(simulation=recipe.simulation.changed(spans=spans), sizes=sizes)
