"""What a recording says about its sonar."""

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
from ..detector.augment import Cropper
from ..real_pings import spread_pings
from .recipe import AdaptRecipe

# Shares of the range between which a target can be learnt: about six pixels, and all of it.
_SPANS = 0.02, 1.0


@dataclass(frozen=True, eq=False)
class RealFrame:
    cropper: Cropper
    sonar: dict[str, Any]
    """Simulator settings that give its outline."""
    length: float | None
    """Of its range window, in metres."""

    @staticmethod
    def of(canvas: Canvas, cropper: Cropper) -> RealFrame:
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
    def keep(ping: Ping) -> RealFrame:
        canvas = canvas_for(ping.geometry, recipe.canvas)
        return RealFrame.of(canvas, Cropper.of(canvas, ping, [], []))

    options = GeometryOptions(**recipe.geometry)
    return spread_pings(recipe.recordings, options, recipe.topic, recipe.frames, keep)


def _check_size(spec: str, size: float, length: float) -> None:
    if _SPANS[0] <= size / length <= _SPANS[1]:
        return
    told = f"{spec} is {size:.3g} m long, and the recording's range spans {length:.3g} m"
    if size < length:
        raise SonarError(
            f"{told}: it would be a speck. Check the mesh's units, or record at a range under "
            f"{size / _SPANS[0]:.3g} m"
        )
    likely = [unit for unit, metres in UNITS.items() if metres < 1 and size * metres <= length]
    raise SonarError(f"{told}. If the mesh is not in metres, add :{' or :'.join(likely or ['mm'])}")


def _mesh_sizes(simulator: Simulator) -> dict[str, dict[str, float]]:
    """By class, each of its meshes' length in metres. Built-in shapes come in many sizes."""
    sizes: dict[str, dict[str, float]] = {}
    for spec, found in zip(simulator.config.targets, simulator.targets, strict=True):
        if found.size:
            sizes.setdefault(found.label, {})[spec] = found.size
    return sizes


def fitted(recipe: AdaptRecipe, simulator: Simulator, frames: Sequence[RealFrame]) -> AdaptRecipe:
    """Where the range is known, meshes are simulated at their true size, and held to it in use."""
    lengths = [frame.length for frame in frames if frame.length]
    spans, sizes = dict(recipe.simulation.spans), dict(recipe.sizes)
    for label, meshes in _mesh_sizes(simulator).items() if lengths else ():
        for spec, size in meshes.items():
            _check_size(spec, size, float(np.median(lengths)))
        low, high = min(meshes.values()), max(meshes.values())
        shares = np.clip((0.8 * low / max(lengths), 1.25 * high / min(lengths)), *_SPANS)
        spans.setdefault(label, tuple(shares.tolist()))
        sizes.setdefault(label, (0.2 * low, 2.5 * high))
    return recipe.changed(simulation=recipe.simulation.changed(spans=spans), sizes=sizes)
