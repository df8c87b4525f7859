"""Simulated pictures that take after real frames."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator

from ...detect.rcnn.losses import IGNORED
from ...sim import Simulator
from ...sim.render.backdrop import lay_into
from ...sonar import Canvas
from ...sonar.annotation import box_area, shared_area
from ..detector.augment import Cropper, Object, objects_on
from ..detector.sources import scene_seed
from .recipe import AdaptRecipe
from .recorded import RealFrame

# A real frame has clutter of its own.
_SPARSE = {"targets_per_scene": (2, 5), "clutter_per_scene": (0, 3), "wall_share": 0}


def touch(first: Object, second: Object) -> bool:
    boxes = [tuple(np.r_[o.points.min(axis=0), o.points.max(axis=0)]) for o in (first, second)]
    return shared_area(*boxes) > 0.3 * min(map(box_area, boxes))


def _clear_of(objects: Sequence[Object], others: Sequence[Object]) -> list[Object]:
    """An object that lies on another is not learnt."""
    return [
        each._replace(label=IGNORED) if any(touch(each, other) for other in others) else each
        for each in objects
    ]


class Lookalikes:
    """Each scene is seen by the sonar of one real frame."""

    def __init__(
        self,
        recipe: AdaptRecipe,
        simulator: Simulator,
        classes: Sequence[str],
        frames: Sequence[RealFrame],
    ) -> None:
        self._labelling = classes, recipe.min_visibility
        self._recipe, self._simulator, self._frames = recipe, simulator, frames

    def _frame(self, rng: Generator) -> RealFrame:
        return self._frames[int(rng.integers(len(self._frames)))]

    def simulated(self, rng: Generator, _whole: bool) -> Iterator[Cropper]:
        simulator = self._simulator.changed(**self._frame(rng).sonar)
        realisations = list(
            itertools.islice(simulator.realisations(scene_seed(rng)), self._recipe.looks)
        )
        canvas = Canvas(realisations[0].ping.geometry, self._recipe.canvas)
        return (
            Cropper.of(canvas, realisation.ping, realisation.annotations, *self._labelling)
            for realisation in realisations
        )

    def laid_in(self, rng: Generator, whole: bool) -> Iterator[Cropper]:
        frame = self._frame(rng)
        if "fov" not in frame.sonar:  # A simulated tile is square, and a real one need not be.
            yield from self.simulated(rng, whole)
            return
        simulator, real = self._simulator.changed(**frame.sonar, **_SPARSE), frame.cropper
        sensor, echoes = simulator.objects_alone(scene_seed(rng))
        canvas = Canvas(sensor.geometry, self._recipe.canvas)
        for _ in range(self._recipe.looks):
            picture, truth = lay_into(rng, echoes, canvas, real.image, real.valid)
            added = objects_on(canvas, truth, *self._labelling)
            objects = _clear_of(added, real.objects) + _clear_of(real.objects, added)
            yield Cropper(picture, real.valid, objects)
