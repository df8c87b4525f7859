"""Provides the detector's training pictures, from simulated scenes and labelled frames."""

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
from .augment import CanvasObject, LabelledCanvas
from .graticule import with_graticule
from .recipe import DetectorRecipe, Labelled

Source = Callable[[Generator, bool], Iterable[LabelledCanvas]]
"""A function that samples a few labelled canvases. Its flag says that they will be used whole, and
not for crops."""
# A zoomed scene's canvas is this many times the usual size.
_ZOOM = 1.5
# With a style, this many pings are simulated unless the recipe gives `pings`.
_STYLED_PINGS = 2000
# At most this many labelled frames are cached in memory.
_CACHED_FRAMES = 2000
# A frame's probability is the count of its rarest class to this power.
_BALANCING_POWER = -0.7
# The widest aperture that is wrongly assumed, in radians.
_MAX_ASSUMED_FOV = 2.6


def scene_seed(rng: Generator) -> list[int]:
    """Returns a random seed for a training scene, which no test scene can have."""
    return [Stream.TRAINING, int(rng.integers(2**62))]


def new_scene(rng: Generator, simulator: Simulator, looks: int) -> list[SimulatedPing]:
    """Simulates a random training scene, and returns `looks` realisations of it."""
    return list(itertools.islice(simulator.realisations(scene_seed(rng)), looks))


def any_of(
    croppers: Sequence[LabelledCanvas], count: int, odds: np.ndarray | None = None
) -> Source:
    """Returns a source that samples `count` of these croppers, with the probabilities `odds`."""
    return lambda rng, _whole: [croppers[each] for each in rng.choice(len(croppers), count, p=odds)]


def balanced_odds(frames: Sequence[Collection[Hashable]]) -> np.ndarray:
    """Returns each frame's sampling probability, given the classes that each frame shows.

    A frame that shows a rare class is sampled more often.
    """
    counts = Counter(name for names in frames for name in names)
    rarest = [min((counts[name] for name in names), default=2 * len(frames)) for names in frames]
    odds = np.array(rarest, float) ** _BALANCING_POWER
    return odds / odds.sum()


def model_classes(names: Iterable[str]) -> list[str]:
    """Returns the names as a model's list of classes, which always ends with `object`."""
    return [*(name for name in names if name != OBJECT), OBJECT]


def training_simulator(recipe: DetectorRecipe) -> Simulator:
    """Returns the recipe's simulator, with its pings sized for the recipe's style.

    Its clutter is labelled, since an object that is not a target is still a contact.
    """
    config = recipe.simulation.changed(label_clutter=True)
    return Simulator(config.sized_like(style_shape(recipe.style)))


def _assumed_geometry(rng: Generator, geometry: PolarGeometry) -> PolarGeometry:
    """Returns the geometry assumed for a ping whose range, and at times aperture, is not given."""
    _, _, first, last = geometry.sector
    fov = (last - first) * (rng.uniform(0.65, 1.5) if rng.random() < 0.5 else 1)
    return PolarGeometry.even(geometry.shape, fov=min(fov, _MAX_ASSUMED_FOV))


class SimulatedScenes:
    """A `Source` of simulated scenes, labelled with the model's `classes`.

    Each call simulates a new scene. If the recipe has `pings` or `style`, a fixed set of pings is
    simulated at the start, and each call samples from that.
    """

    def __init__(
        self, recipe: DetectorRecipe, machine: Machine, simulator: Simulator, classes: Sequence[str]
    ) -> None:
        self._recipe, self.simulator, self._classes = recipe, simulator, classes
        self._fixed: list[LabelledCanvas] = []
        if recipe.pings or recipe.style:
            count = recipe.pings or _STYLED_PINGS
            for each in training_pings(simulator, recipe.seed, count, machine, recipe.style):
                self._fixed.append(self._cropper(Canvas(each.ping.geometry, recipe.canvas), each))

    def _cropper(self, canvas: Canvas, realisation: SimulatedPing) -> LabelledCanvas:
        labelling = self._classes, self._recipe.min_visibility
        return LabelledCanvas.of(canvas, realisation.ping, realisation.annotations, *labelling)

    def __call__(self, rng: Generator, whole: bool) -> Iterable[LabelledCanvas]:
        recipe = self._recipe
        if self._fixed:
            return any_of(self._fixed, recipe.looks)(rng, whole)
        realisations = new_scene(rng, self.simulator, recipe.looks)
        geometry = realisations[0].ping.geometry
        wrong = rng.random() < recipe.augmentation.wrong_geometry
        if wrong and isinstance(geometry, PolarGeometry):
            geometry = _assumed_geometry(rng, geometry)
        zoom = _ZOOM if rng.random() < recipe.augmentation.zoomed and not whole else 1
        height, width = (round(zoom * side) for side in recipe.canvas)
        canvas = Canvas(geometry, (height, width))
        croppers = [self._cropper(canvas, realisation) for realisation in realisations]
        if rng.random() < recipe.augmentation.graticule:
            croppers[0] = replace(croppers[0], image=with_graticule(rng, canvas, croppers[0].image))
        return croppers


class LabelledFrames:
    """A `Source` of real labelled frames, which favours those that show rare classes.

    The attribute `classes` lists the classes that are given, then the further ones that the labels
    hold, and then `object`. Raises `SonarError` if the labels lack a class that is asked for.
    """

    def __init__(self, recipe: DetectorRecipe, labelled: Labelled, classes: Sequence[str]) -> None:
        self._recipe = recipe
        self._geometry = GeometryOptions(**labelled.geometry)
        self._frames: list[LabelledFrame] = []
        for folder in (Path(each).expanduser() for each in labelled.folders):
            self._frames += read_labelled(
                folder, label_format=labelled.format, renames=labelled.map, split="train"
            )
        present = {each.label for frame in self._frames for each in frame.annotations}
        wanted = set(map(class_name, labelled.classes)) or present
        if not wanted or wanted - present:
            missing = ", ".join(sorted(wanted - present)) or "objects"
            have = ", ".join(sorted(present)) or "none"
            raise SonarError(f"the labels have no {missing}; their classes are {have}")
        self.classes = model_classes([*classes, *sorted(wanted - set(map(class_name, classes)))])
        shown = [{each.label for each in frame.annotations} & wanted for frame in self._frames]
        self._odds = balanced_odds(shown)
        self._cache: dict[int, LabelledCanvas] = {}
        self.added: dict[int, list[CanvasObject]] = {}
        """The objects that each frame's labels leave out, by the frame's index."""

    def __len__(self) -> int:
        return len(self._frames)

    def drawn(self, index: int) -> tuple[Canvas, LabelledCanvas]:
        """Reads a frame, and returns its canvas and a cropper with its labelled objects alone."""
        frame = self._frames[index]
        ping = frame.ping(PingBuilder(self._geometry))
        canvas = canvas_for(ping.geometry, self._recipe.canvas)
        names = list(map(class_name, self.classes))
        return canvas, LabelledCanvas.of(canvas, ping, frame.annotations, names)

    def __getitem__(self, index: int) -> LabelledCanvas:
        if (cropper := self._cache.get(index)) is None:
            _, cropper = self.drawn(index)
            if index < _CACHED_FRAMES:
                self._cache[index] = cropper
        return replace(cropper, objects=cropper.objects + self.added.get(index, []))

    def __call__(self, rng: Generator, _whole: bool) -> Iterable[LabelledCanvas]:
        chosen = rng.choice(len(self), self._recipe.looks, p=self._odds)
        return (self[index] for index in chosen.tolist())
