"""Provides sources of simulated pictures that resemble a user's real frames."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ...detect.rcnn.losses import IGNORED
from ...sim import Simulator
from ...sim.render.backdrop import composite_into
from ...sonar import Canvas
from ...sonar.annotation import box_area, shared_area
from ..detector.augment import CanvasObject, LabelledCanvas, objects_on
from ..detector.sources import new_scene, scene_seed
from .recipe import AdaptRecipe
from .recorded import RealFrame

# Few objects are added to a real frame, since it has clutter of its own.
_SPARSE = {"targets_per_scene": (2, 5), "clutter_per_scene": (0, 3), "wall_share": 0}
# Two boxes touch if they share more than this much of the smaller one's area.
_MIN_OVERLAP = 0.3


def touch(first: CanvasObject, second: CanvasObject) -> bool:
    """Returns whether two objects' boxes overlap enough to count as lying on each other."""
    boxes = [tuple(np.r_[o.points.min(axis=0), o.points.max(axis=0)]) for o in (first, second)]
    return shared_area(*boxes) > _MIN_OVERLAP * min(map(box_area, boxes))


def _ignore_covered(
    objects: Sequence[CanvasObject], others: Sequence[CanvasObject]
) -> list[CanvasObject]:
    """Returns `objects`, with each that lies on one of `others` labelled as ignored."""
    return [
        each._replace(label=IGNORED) if any(touch(each, other) for other in others) else each
        for each in objects
    ]


@dataclass(frozen=True, eq=False)
class MatchedScenes:
    """Offers two `Source` methods that render each scene with the sonar of a random real frame."""

    recipe: AdaptRecipe
    simulator: Simulator
    classes: Sequence[str]
    frames: Sequence[RealFrame]

    def _random_frame(self, rng: Generator) -> RealFrame:
        return self.frames[int(rng.integers(len(self.frames)))]

    def simulated(self, rng: Generator, _whole: bool) -> Iterator[LabelledCanvas]:
        """Yields `recipe.looks` realisations of one wholly simulated scene."""
        simulator = self.simulator.changed(**self._random_frame(rng).sonar)
        realisations = new_scene(rng, simulator, self.recipe.looks)
        canvas = Canvas(realisations[0].ping.geometry, self.recipe.canvas)
        min_visibility = self.recipe.min_visibility
        return (
            LabelledCanvas.of(canvas, each.ping, each.annotations, self.classes, min_visibility)
            for each in realisations
        )

    def laid_in(self, rng: Generator, whole: bool) -> Iterator[LabelledCanvas]:
        """Yields `recipe.looks` copies of a real frame, with simulated objects composited into it.

        If the frame is a side-scan tile, a wholly simulated scene is yielded in its place.
        """
        frame = self._random_frame(rng)
        if "fov" not in frame.sonar:  # A simulated tile is square, and a real one need not be.
            yield from self.simulated(rng, whole)
            return
        simulator, real = self.simulator.changed(**frame.sonar, **_SPARSE), frame.cropper
        sensor, echoes = simulator.echoes_without_floor(scene_seed(rng))
        canvas = Canvas(sensor.geometry, self.recipe.canvas)
        for _ in range(self.recipe.looks):
            picture, truth = composite_into(rng, echoes, canvas, real.image, real.valid)
            added = objects_on(canvas, truth, self.classes, self.recipe.min_visibility)
            objects = _ignore_covered(added, real.objects) + _ignore_covered(real.objects, added)
            yield LabelledCanvas(picture, real.valid, objects)
