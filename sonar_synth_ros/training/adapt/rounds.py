"""Adapts a detector: it simulates the user's sonar, then self-trains on that sonar's frames."""

import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from ...detect import Model
from ...detect.model import CARD
from ...errors import SonarError
from ...sim.shapes.catalogue import SHAPES
from ...sonar import OBJECT
from .. import distributed
from ..detector.augment import LabelledCanvas
from ..detector.batches import DetectorBatches
from ..detector.sources import (
    LabelledFrames,
    Source,
    any_of,
    balanced_odds,
    model_classes,
    training_simulator,
)
from ..detector.trainer import DetectorTask, initial_network, save_detector, with_simulated_scores
from ..loop import CURVES, PREVIEW, ROUNDS, Machine, check_folder, train, write_recipe
from .preview import COLUMNS, draw_sheet
from .pseudo_labels import other_contacts, with_pseudo_labels
from .recipe import AdaptRecipe
from .recorded import RealFrame, fitted, read_recordings
from .sources import MatchedScenes

PSEUDO_LABELS = "guesses.png"
# With fewer labelled frames than this, their share of the pictures shrinks by this power of their
# number. At the full share, a few frames would be learnt by heart.
_ENOUGH_LABELLED, _FEW_LABELLED_POWER = 200, 0.3
# Wholly simulated scenes always have at least this sampling weight.
_MIN_SIMULATED_SHARE = 0.01


class Adaptation:
    """One run of `sonar-synth adapt`, which writes its model into `folder`.

    The constructor reads and checks every input, and raises `SonarError` before anything is
    written.
    """

    def __init__(self, recipe: AdaptRecipe, folder: Path) -> None:
        check_folder(folder, recipe, CARD)
        self._given_recipe, self._folder = recipe, folder
        simulator = training_simulator(recipe)
        self.classes = model_classes(simulator.classes)
        if len(self.classes) == 1 and not recipe.labelled:
            raise SonarError(f"{OBJECT} is what has no name: give the target another")
        self._labels, self._labelled = None, list[RealFrame]()
        if recipe.labelled:
            self._labels = labels = LabelledFrames(recipe, recipe.labelled, self.classes)
            self.classes = labels.classes
            self._labelled = self._spread_frames(labels)
        recorded = read_recordings(recipe) if recipe.recordings else []
        known = set[int]()
        if self._labels and recorded:
            known = {hash(self._labels[n].image.tobytes()) for n in range(len(self._labels))}
        self._unlabelled = [f for f in recorded if hash(f.cropper.image.tobytes()) not in known]
        self._recipe = fitted(recipe, simulator, self._unlabelled + self._labelled)
        # A class that the model learns must not also be simulated as clutter.
        config = self._recipe.simulation
        self._simulator = simulator.changed(
            spans=config.spans,
            clutter=config.clutter | dict.fromkeys(SHAPES.keys() & self.classes[:-1], 0),
            wall_share=0 if "wall" in self.classes else None,
        )

    def _matched_scenes(self, frames: list[RealFrame]) -> MatchedScenes:
        return MatchedScenes(self._recipe, self._simulator, self.classes, frames)

    def _names_in(self, cropper: LabelledCanvas) -> list[str]:
        """Returns the class of each object on a canvas that has one other than `object`."""
        labels = (each.label for each in cropper.objects)
        return [self.classes[label - 1] for label in labels if 0 < label < len(self.classes)]

    def _spread_frames(self, labels: LabelledFrames) -> list[RealFrame]:
        """Returns as many evenly spread labelled frames as the recipe keeps."""
        indices = np.unique(np.linspace(0, len(labels) - 1, self._given_recipe.frames).astype(int))
        return [RealFrame.of(labels.drawn(index)[0], labels[index]) for index in indices.tolist()]

    def preview(self) -> Path:
        """Writes the recipe and a sheet of training pictures, and returns the sheet's path."""
        frames, rng = self._unlabelled + self._labelled, np.random.default_rng(0)
        source = self._matched_scenes(frames)
        rows = {
            "Recorded": [frame.cropper for frame in self._unlabelled],
            "Labelled": [frame.cropper for frame in self._labelled],
            "Simulated objects in them": [next(source.laid_in(rng, True)) for _ in range(COLUMNS)],
            "Simulated": [next(source.simulated(rng, True)) for _ in range(COLUMNS)],
        }
        write_recipe(self._given_recipe, self._folder)
        draw_sheet(rows, self.classes, self._folder / PREVIEW)
        return self._folder / PREVIEW

    def _sources(self, pseudo_labelled: list[RealFrame]) -> list[tuple[Source, float]]:
        """Returns the sources of one round's pictures, each with its sampling weight."""
        recipe, backdrops = self._recipe, pseudo_labelled + self._labelled
        recorded = recipe.recorded_share if pseudo_labelled else 0
        laid_in = recipe.laid_in_share if backdrops else 0
        everything = self._matched_scenes(self._unlabelled + self._labelled)
        sources: list[tuple[Source, float]] = [
            (everything.simulated, max(1 - recorded - laid_in, _MIN_SIMULATED_SHARE)),
            (self._matched_scenes(backdrops).laid_in, laid_in),
        ]
        if pseudo_labelled:
            croppers = [frame.cropper for frame in pseudo_labelled]
            odds = balanced_odds([set(self._names_in(each)) for each in croppers])
            sources.append((any_of(croppers, recipe.looks, odds), recorded))
        if not (self._labels and recipe.labelled):
            return sources
        discount = min(1.0, (len(self._labels) / _ENOUGH_LABELLED) ** _FEW_LABELLED_POWER)
        share = recipe.labelled.share * discount
        return [*((source, odds * (1 - share)) for source, odds in sources), (self._labels, share)]

    def _report(self, pseudo_labelled: list[RealFrame]) -> dict[str, int]:
        """Prints and draws a round's pseudo-labels, and returns their count by class."""
        croppers = [frame.cropper for frame in pseudo_labelled]
        counts = Counter(name for cropper in croppers for name in self._names_in(cropper))
        if distributed.is_main_process():
            found = ", ".join(f"{count} {name}" for name, count in counts.items()) or "nothing"
            print(f"in {len(pseudo_labelled)} unlabelled frames it is sure of {found}", flush=True)
            rows = {
                f"Taken for {name}": [c for c in croppers if name in self._names_in(c)]
                for name in self.classes[:-1]
            } | {"Any frame": croppers}
            draw_sheet(rows, self.classes, self._folder / PSEUDO_LABELS)
        return dict(counts)

    def run(self, machine: Machine) -> Model | None:
        """Trains every round, resuming an unfinished run, and writes the model.

        Returns the model in the main process, and None in the others.
        """
        torch.set_num_threads(machine.threads)
        recipe, folder = self._recipe, self._folder
        network = initial_network(recipe, self.classes)
        if self._labels:
            # Contacts that the labels leave out would otherwise be learnt as background.
            self._labels.added = other_contacts(network.to(machine.device), self._labels, recipe)
            self._labelled = self._spread_frames(self._labels)
        rounds = min(recipe.rounds if self._unlabelled else 1, recipe.steps)
        pseudo_labelled, counts = list[RealFrame](), {}
        for number in range(rounds):
            if number:
                pseudo_labelled = with_pseudo_labels(network, self._unlabelled, recipe, number)
                counts = self._report(pseudo_labelled)
            if distributed.is_main_process():
                print(f"round {number + 1} of {rounds}", flush=True)
            part = recipe.changed(steps=recipe.steps // rounds, seed=recipe.seed * 100 + number)
            data = DetectorBatches(part, self._sources(pseudo_labelled))
            task = DetectorTask(part, machine, network, data)
            train(task, part, folder / ROUNDS / str(number + 1), machine.save_seconds)
        if not distributed.is_main_process():
            return None
        model = save_detector(task, recipe, self.classes, folder)
        typical = self._simulator.changed(**(self._unlabelled or self._labelled)[0].sonar)
        model = with_simulated_scores(model, typical, recipe.test_scenes, machine.workers)
        real = {
            "unlabelled": len(self._unlabelled),
            "labelled": len(self._labels or ()),
            "model-labelled objects": counts,
        }
        model = replace(model, scores=model.scores | {"real frames learnt from": real})
        shutil.copy(folder / ROUNDS / str(rounds) / CURVES, folder)
        model.write_card()
        shutil.rmtree(folder / ROUNDS)
        return model
