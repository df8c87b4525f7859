"""Trains a detector from a recipe into a model folder."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
import yaml
from tqdm import tqdm

from ..detect import Model
from ..detect.losses import detection_losses
from ..detect.model import CARD
from ..detect.network import FasterRcnn, build_network
from ..detect.pipeline import find_objects
from ..detect.runtime import choose_device, onnx_runtime
from ..detect.weights import load_network, save_network
from ..errors import SonarError
from ..evaluation.scoring import LOWEST_SCORE, Outcome, class_scores
from ..io.files import new_folder
from ..options import DetectOptions
from ..parallel import cores
from ..sim import Simulator
from .batches import Batch, DetectorBatches
from .loop import CHECKPOINT, train
from .optimiser import Optimiser, rate_factor
from .recipe import DetectorRecipe

RECIPE = "recipe.yaml"
_TEST_STREAM = 2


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


class _DetectorTask:
    def __init__(self, recipe: DetectorRecipe, device: str, workers: int) -> None:
        self._recipe, self._device, self._workers = recipe, device, workers
        self.data = DetectorBatches(recipe)
        self.network = _first_network(recipe, self.data.classes)
        self.network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._optimiser = Optimiser(
            self.network, recipe.optimiser, recipe.learning_rate, recipe.weight_decay
        )
        self.optimisers = self._optimiser.parts
        self._bfloat16 = (
            torch.cuda.is_bf16_supported(including_emulation=False)
            if device == "cuda"
            else torch.cpu._is_avx512_bf16_supported()
        )

    def batches(self, first_step: int) -> Iterator[Batch]:
        return self.data.from_step(first_step, self._workers)

    def learn(self, batch: Batch, step: int) -> dict[str, float]:
        images, outlines, labels = (part.to(self._device) for part in batch)
        images = images.to(torch.float32, memory_format=torch.channels_last)
        with torch.autocast(self._device, torch.bfloat16, enabled=self._bfloat16):
            losses = detection_losses(self.network, images, outlines, labels)
        values = torch.stack(list(losses.values()))
        self.network.zero_grad()
        values.sum().backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 5.0)
        self._optimiser.step(rate_factor(step, self._recipe.steps, self._recipe.decay))
        return dict(zip(losses, values.tolist(), strict=True))


def _claim(folder: Path, recipe: DetectorRecipe) -> None:
    """A new folder, or one that this same recipe left unfinished."""
    if (folder / RECIPE).is_file() and not (folder / CARD).exists():
        if DetectorRecipe.read(folder / RECIPE) != recipe:
            raise SonarError(
                f"{folder} holds an unfinished run of another recipe: resume it with "
                f"--recipe {folder / RECIPE}, or choose another folder"
            )
    else:
        text = yaml.safe_dump(recipe.model_dump(mode="json"), sort_keys=False)
        (new_folder(folder) / RECIPE).write_text(text)


def _simulated_scores(model: Model, simulator: Simulator, scenes: int) -> dict[str, Any]:
    run, outcomes = onnx_runtime(model), []
    for index in tqdm(range(scenes), "scoring", unit="scene"):
        scene = simulator.ping([_TEST_STREAM, index])
        found = list(find_objects(scene.ping, model, run, LOWEST_SCORE))
        outcomes.append(Outcome(found, scene.annotations))
    scores = {name: class_scores(outcomes, name, DetectOptions.min_score) for name in model.classes}
    return {"unseen simulated scenes": {"frames": scenes, "classes": scores}}


def train_detector(
    recipe: DetectorRecipe,
    folder: Path,
    *,
    device: str = "auto",
    workers: int | None = None,
    save_seconds: float = 60,
) -> Model:
    """Resumes if `folder` holds an unfinished run. The card is written last."""
    device = choose_device(device)
    if workers is None:
        workers = cores() - 1 if device == "cuda" else cores() // 2
    torch.set_num_threads(max(1, cores() - workers))
    task = _DetectorTask(recipe, device, workers)
    _claim(folder, recipe)
    train(task, recipe.steps, recipe.seed, folder, save_seconds)

    classes = tuple(task.data.classes)
    model = Model(folder, recipe.preset, classes, recipe.canvas, recipe.model_dump(mode="json"))
    save_network(task.network, model)
    if task.data.simulator and recipe.test_scenes:
        scores = _simulated_scores(model, task.data.simulator, recipe.test_scenes)
        model = replace(model, scores=scores)
    (folder / CARD).write_text(model.card())
    (folder / CHECKPOINT).unlink()
    return model
