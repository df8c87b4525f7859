"""Trains a detector from a recipe into a model folder."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from tqdm import tqdm

from ..detect import Model
from ..detect.losses import detection_losses
from ..detect.model import CARD
from ..detect.network import FasterRcnn, build_network
from ..detect.pipeline import find_objects
from ..detect.runtime import onnx_runtime
from ..detect.weights import load_network, save_network
from ..errors import SonarError
from ..evaluation.scoring import LOWEST_SCORE, Outcome, class_scores
from ..options import DetectOptions
from ..parallel import cores
from ..sim import Simulator
from ..sim.batch import Stream, simulated_pings
from .batches import DetectorBatches
from .loop import CHECKPOINT, Machine, Task, check_folder, train
from .optimiser import Optimiser
from .recipe import DetectorRecipe


def _first_network(recipe: DetectorRecipe, classes: list[str]) -> FasterRcnn:
    torch.manual_seed(recipe.seed)
    imagenet = recipe.imagenet and not recipe.start_from
    network = build_network(recipe.preset, len(classes), imagenet=imagenet)
    if recipe.start_from:
        model = Model.load(recipe.start_from)
        if model.preset != recipe.preset:
            raise SonarError(f"{recipe.start_from} has preset {model.preset}, not {recipe.preset}")
        state = load_network(model).state_dict()
        if list(model.classes) != classes:
            state = {name: value for name, value in state.items() if "predictor" not in name}
        network.load_state_dict(state, strict=False)
    return network


class _DetectorTask(Task):
    network: FasterRcnn

    def __init__(self, recipe: DetectorRecipe, machine: Machine) -> None:
        self._steps = recipe.steps
        self.data = DetectorBatches(recipe, machine)
        super().__init__(_first_network(recipe, self.data.classes), machine.device)
        settings = recipe.optimiser, recipe.learning_rate, recipe.weight_decay
        self.optimisers = [Optimiser(self.network.parameters(), *settings)]

    def batches(self, first_step: int) -> Iterator[tuple[Any, ...]]:
        numbered = enumerate(self.data.from_step(first_step), first_step)
        return ((*batch, step >= self._steps) for step, batch in numbered)

    def learn(self, *batch: Any) -> dict[str, Tensor]:
        images, outlines, labels, finishing = batch
        # Whole canvases are mostly blank, so normalisation keeps the crops' statistics.
        self.network.train(not finishing)
        images = images.to(torch.float32, memory_format=torch.channels_last)
        with self.fast_maths():
            losses = detection_losses(self.network, images, outlines, labels)
        self.optimisers[0].descend(torch.stack(list(losses.values())).sum(), clip=5.0)
        return losses


def _simulated_scores(model: Model, simulator: Simulator, scenes: int, workers: int) -> Any:
    run, outcomes = onnx_runtime(model), []
    frames = simulated_pings(simulator, (Stream.MODEL_CARD,), scenes, workers)
    for frame in tqdm(frames, "scoring", scenes, unit="scene"):
        found = list(find_objects(frame.ping, model, run, LOWEST_SCORE))
        outcomes.append(Outcome(found, frame.annotations))
    scores = {name: class_scores(outcomes, name, DetectOptions.min_score) for name in model.classes}
    return {"unseen simulated scenes": {"frames": scenes, "classes": scores}}


def train_detector(recipe: DetectorRecipe, folder: Path, machine: Machine) -> Model:
    """Resumes if `folder` holds an unfinished run. The card is written last."""
    check_folder(folder, recipe, CARD)
    torch.set_num_threads(1 if machine.device == "cuda" else max(1, cores() - machine.workers))
    task = _DetectorTask(recipe, machine)
    train(task, recipe, folder, machine.save_seconds)

    classes = tuple(task.data.classes)
    described = recipe.model_dump(mode="json")
    model = Model(folder, recipe.preset, classes, recipe.canvas, described, {}, recipe.thresholds)
    save_network(task.network, model)
    if task.data.simulator and recipe.test_scenes and not recipe.style:
        scores = _simulated_scores(model, task.data.simulator, recipe.test_scenes, machine.workers)
        model = replace(model, scores=scores)
    model.write_card()
    (folder / CHECKPOINT).unlink()
    return model
