"""Where the detector's training pictures come from. Each source gives a few at a draw."""

import itertools
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from ...datasets.labelled import LabelledFrame, class_name, read_labelled
from ...errors import SonarError
from ...settings.options import GeometryOptions
from ...sim import SimulatedPing, Simulator
from ...sim.batch import Stream
from ...sonar import OBJECT, Canvas, PingBuilder, PolarGeometry, canvas_for
from ...style.model import style_shape
from ..loop import Machine
from ..pings import training_pings
from .augment import Cropper, Object
from .graticule import with_graticule
from .recipe import DetectorRecipe, Labelled

Source = Callable[[Generator, bool], Iterable[Cropper]]
"""Its flag says that whole canvases are wanted, and not crops."""
_ZOOM = 1.5
_STYLED_PINGS = 2000
_KEPT_FRAMES = 2000


def scene_seed(rng: Generator) -> list[int]:
    return [Stream.TRAINING, int(rng.integers(2**62))]


def any_of(croppers: Sequence[Cropper], count: int, odds: np.ndarray | None = None) -> Source:
    return lambda rng, _whole: [croppers[each] for each in rng.choice(len(croppers), count, p=odds)]


def balanced_odds(frames: Sequence[Collection[Hashable]]) -> np.ndarray:
    """From the classes in each frame: one that shows a rare class is drawn more often."""
    counts = Counter(name for names in frames for name in names)
    rarest = [min((counts[name] for name in names), default=2 * len(frames)) for names in frames]
    odds = np.array(rarest, float) ** -0.7
    return odds / odds.sum()


def model_classes(names: Iterable[str]) -> list[str]:
    """Every model's last class is `object`."""
    return [*(name for name in names if name != OBJECT), OBJECT]


def training_simulator(recipe: DetectorRecipe) -> Simulator:
    """Its clutter is labelled, since whatever is no target is still a contact."""
    config = recipe.simulation.changed(label_clutter=True)
    return Simulator(config.sized_like(style_shape(recipe.style)))


def _misread(rng: Generator, geometry: PolarGeometry) -> PolarGeometry:
    """The geometry that is assumed for a ping whose range, and at times aperture, is not given."""
    _, _, first, last = geometry.sector
    fov = min((last - first) * (rng.uniform(0.65, 1.5) if rng.random() < 0.5 else 1), 2.6)
    return PolarGeometry.even(geometry.shape, fov=fov)


class SimulatedScenes:
    def __init__(
        self, recipe: DetectorRecipe, machine: Machine, simulator: Simulator, classes: Sequence[str]
    ) -> None:
        self._recipe, self.simulator, self._classes = recipe, simulator, classes
        self._fixed: list[Cropper] = []
        if recipe.pings or recipe.style:
            count = recipe.pings or _STYLED_PINGS
            for realisation in training_pings(
                self.simulator, recipe.seed, count, machine, recipe.style
            ):
                self._fixed.append(
                    self._cropper(Canvas(realisation.ping.geometry, recipe.canvas), realisation)
                )

    def _cropper(self, canvas: Canvas, realisation: SimulatedPing) -> Cropper:
        labelling = self._classes, self._recipe.min_visibility
        return Cropper.of(canvas, realisation.ping, realisation.annotations, *labelling)

    def __call__(self, rng: Generator, whole: bool) -> Iterable[Cropper]:
        recipe = self._recipe
        if self._fixed:
            return any_of(self._fixed, recipe.looks)(rng, whole)
        realisations = list(
            itertools.islice(self.simulator.realisations(scene_seed(rng)), recipe.looks)
        )
        geometry = realisations[0].ping.geometry
        wrong = rng.random() < recipe.augmentation.wrong_geometry
        if wrong and isinstance(geometry, PolarGeometry):
            geometry = _misread(rng, geometry)
        zoom = _ZOOM if rng.random() < recipe.augmentation.zoomed and not whole else 1
        height, width = (round(zoom * side) for side in recipe.canvas)
        canvas = Canvas(geometry, (height, width))
        croppers = [self._cropper(canvas, realisation) for realisation in realisations]
        if rng.random() < recipe.augmentation.graticule:
            croppers[0] = replace(croppers[0], image=with_graticule(rng, canvas, croppers[0].image))
        return croppers


class LabelledFrames:
    """`classes` is those given, then the further ones that the labels hold."""

    def __init__(self, recipe: DetectorRecipe, labelled: Labelled, classes: Sequence[str]) -> None:
        self._recipe = recipe
        self._geometry = GeometryOptions(**labelled.geometry)
        self._frames: list[LabelledFrame] = []
        for folder in map(Path, labelled.folders):
            self._frames += read_labelled(
                folder.expanduser(),
                label_format=labelled.format,
                renames=labelled.map,
                split="train",
            )
        present = {each.label for frame in self._frames for each in frame.annotations}
        wanted = set(map(class_name, labelled.classes)) or present
        if not wanted or wanted - present:
            missing = ", ".join(sorted(wanted - present)) or "objects"
            have = ", ".join(sorted(present)) or "none"
            raise SonarError(f"the labels have no {missing}; their classes are {have}")
        self.classes = model_classes([*classes, *sorted(wanted - set(map(class_name, classes)))])
        self._odds = balanced_odds(
            [{a.label for a in f.annotations} & wanted for f in self._frames]
        )
        self._kept: dict[int, Cropper] = {}
        self.added: dict[int, list[Object]] = {}
        """By frame, objects that its labels leave out."""

    def __len__(self) -> int:
        return len(self._frames)

    def drawn(self, index: int) -> tuple[Canvas, Cropper]:
        frame = self._frames[index]
        ping = frame.ping(PingBuilder(self._geometry))
        canvas = canvas_for(ping.geometry, self._recipe.canvas)
        names = list(map(class_name, self.classes))
        return canvas, Cropper.of(canvas, ping, frame.annotations, names)

    def __getitem__(self, index: int) -> Cropper:
        if (cropper := self._kept.get(index)) is None:
            _, cropper = self.drawn(index)
            if index < _KEPT_FRAMES:
                self._kept[index] = cropper
        return replace(cropper, objects=cropper.objects + self.added.get(index, []))

    def __call__(self, rng: Generator, _whole: bool) -> Iterable[Cropper]:
        chosen = rng.choice(len(self), self._recipe.looks, p=self._odds)
        return (self[index] for index in chosen.tolist())
