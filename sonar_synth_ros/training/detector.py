"""Trains a detector from a recipe into a model folder."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from ..detect import Model
from ..detect.losses import detection_losses
from ..detect.model import CARD, GRAPH
from ..detect.network import SAME_WEIGHTS, FasterRcnn, build_network
from ..detect.pipeline import find_objects
from ..detect.runtime import onnx_runtime
from ..detect.weights import load_network, save_network
from ..errors import SonarError
from ..evaluation.scoring import LOWEST_SCORE, Outcome, class_scores
from ..names import unknown_name
from ..networks.int8 import quantise
from ..options import DetectOptions
from ..sim import Simulator
from ..sim.batch import Stream, simulated_pings
from ..sim.shapes import SHAPES
from . import team
from .batches import DetectorBatches
from .loop import CHECKPOINT, Machine, Task, check_folder, train
from .optimiser import Optimiser
from .recipe import DetectorRecipe
from .sources import LabelledFrames, SimulatedScenes, Source

_NEW_CLASS_LAG = 3.0
_CALIBRATION_CANVASES = 48


def _for_classes(
    state: dict[str, Tensor], old: Sequence[str], new: Sequence[str]
) -> dict[str, Tensor]:
    """A known class keeps its output. A new one starts as the background that it was."""
    rows = [0, *(old.index(name) + 1 if name in old else 0 for name in new)]
    rows += range(len(old) + 1, len(state["predictor.bias"]))
    weight, bias = state["predictor.weight"][rows], state["predictor.bias"][rows]
    bias[1 : len(new) + 1] -= _NEW_CLASS_LAG * torch.tensor([name not in old for name in new])
    return state | {"predictor.weight": weight, "predictor.bias": bias}


def _check_names(recipe: DetectorRecipe, classes: Sequence[str], layers: Sequence[str]) -> None:
    """A mistyped one would do nothing. A recipe may speak of shapes that flags took out of it."""
    known = [*classes, *SHAPES]
    for key in ("thresholds", "sizes", "min_visibility"):
        for name in getattr(recipe, key).keys() - known:
            raise SonarError(f"{key}: {unknown_name('class', name, known)}")
    for start in recipe.frozen:
        if not any(layer.startswith(start) for layer in layers):
            parts = {".".join(layer.split(".")[: start.count(".") + 1]) for layer in layers}
            raise SonarError(f"frozen: {unknown_name('layer', start, sorted(parts))}")


def first_network(recipe: DetectorRecipe, classes: Sequence[str]) -> FasterRcnn:
    torch.manual_seed(recipe.seed)
    imagenet = recipe.imagenet and not recipe.start_from
    network = build_network(recipe.preset, len(classes), imagenet=imagenet)
    _check_names(recipe, classes, [name for name, _ in network.named_parameters()])
    if recipe.start_from:
        model = Model.load(recipe.start_from)
        if model.preset != recipe.preset and not {model.preset, recipe.preset} <= SAME_WEIGHTS:
            raise SonarError(f"{recipe.start_from} has preset {model.preset}, not {recipe.preset}")
        state = load_network(model).state_dict()
        network.load_state_dict(_for_classes(state, model.classes, classes))
    for name, parameter in network.named_parameters():
        parameter.requires_grad_(not name.startswith(recipe.frozen))
    return network


def _redisplayed(close_ups: Tensor) -> Tensor:
    """Each close-up comes several times, so each time with another curve and more noise."""
    gamma, gain, contrast, noise = torch.randn(4, len(close_ups), 1, 1, 1, device=close_ups.device)
    shown = (close_ups / 255) ** (0.2 * gamma).exp() * (0.12 * gain).exp()
    # A real object is often the loudest in its ping, which few in a crowded scene can be.
    shown = torch.lerp(shown.mean((2, 3), keepdim=True), shown, (0.2 + 0.25 * contrast).exp())
    return 255 * (shown * (1 + 0.1 * noise * torch.randn_like(shown))).clamp(0, 1)


class DetectorTask(Task):
    network: FasterRcnn

    def __init__(
        self, recipe: DetectorRecipe, machine: Machine, network: FasterRcnn, data: DetectorBatches
    ) -> None:
        self._recipe, self._workers, self.data = recipe, machine.workers, data
        super().__init__(network, machine.device)
        settings = recipe.optimiser, recipe.learning_rate, recipe.weight_decay
        self.optimisers = [Optimiser(self.network.parameters(), *settings)]

    def batches(self, first_step: int) -> Iterator[tuple[Any, ...]]:
        numbered = enumerate(self.data.from_step(first_step, self._workers), first_step)
        return ((*batch, step >= self._recipe.steps) for step, batch in numbered)

    def learn(self, *batch: Any) -> dict[str, Tensor]:
        images, outlines, labels, *extra, finishing = batch
        extra = [_redisplayed(extra[0]), extra[1]] if extra else []
        # Whole canvases are mostly blank, so normalisation keeps the crops' statistics.
        self.network.train(not finishing)
        images = images.to(torch.float32, memory_format=torch.channels_last)
        with self.fast_maths():
            losses = detection_losses(
                self.network, images, outlines, labels, self._recipe.proposals, *extra
            )
        self.optimisers[0].descend(torch.stack(list(losses.values())).sum(), clip=5.0)
        return losses


def save_detector(
    task: DetectorTask, recipe: DetectorRecipe, classes: Sequence[str], folder: Path
) -> Model:
    """All but the card, which marks the folder as finished."""
    model = Model(folder, recipe.preset, tuple(classes), recipe.canvas)
    described = recipe.model_dump(mode="json")
    model = replace(model, recipe=described, thresholds=recipe.thresholds, sizes=recipe.sizes)
    save_network(task.network, model, half=recipe.half_weights)
    if recipe.int8:
        samples = task.data.croppers(np.random.default_rng(recipe.seed), whole=True)
        canvases = (each.image[None, None].astype(np.float32) for each in samples)
        quantise(folder / GRAPH, itertools.islice(canvases, _CALIBRATION_CANVASES))
    return model


def with_simulated_scores(model: Model, simulator: Simulator, scenes: int, workers: int) -> Model:
    if not scenes:
        return model
    run, outcomes = onnx_runtime(model), []
    frames = simulated_pings(simulator, (Stream.MODEL_CARD,), scenes, workers)
    for frame in tqdm(frames, "scoring", scenes, unit="scene"):
        found = list(find_objects(frame.ping, model, run, LOWEST_SCORE))
        outcomes.append(Outcome(found, frame.annotations))
    threshold = DetectOptions.min_score
    scores = {name: class_scores(outcomes, name, threshold) for name in simulator.classes}
    return replace(model, scores={"unseen simulated scenes": {"frames": scenes, "classes": scores}})


def train_detector(recipe: DetectorRecipe, folder: Path, machine: Machine) -> Model:
    """Resumes if `folder` holds an unfinished run. The card is written last."""
    check_folder(folder, recipe, CARD)
    torch.set_num_threads(machine.threads)
    real_share = recipe.labelled.share if recipe.labelled else 0
    scenes = SimulatedScenes(recipe, machine) if real_share < 1 else None
    classes = scenes.simulator.classes if scenes else []
    sources: list[tuple[Source, float]] = [(scenes, 1 - real_share)] if scenes else []
    if recipe.labelled:
        frames = LabelledFrames(recipe, recipe.labelled, classes)
        classes, sources = frames.classes, [*sources, (frames, real_share)]
    network = first_network(recipe, classes)
    task = DetectorTask(recipe, machine, network, DetectorBatches(recipe, sources))
    train(task, recipe, folder, machine.save_seconds)
    if not team.leads():
        return Model(folder, recipe.preset, tuple(classes), recipe.canvas)

    model = save_detector(task, recipe, classes, folder)
    if scenes and not recipe.style:
        model = with_simulated_scores(model, scenes.simulator, recipe.test_scenes, machine.workers)
    model.write_card()
    (folder / CHECKPOINT).unlink(missing_ok=True)
    return model
