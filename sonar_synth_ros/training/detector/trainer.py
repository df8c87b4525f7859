"""Trains a detector from a recipe into a model folder."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from ...datasets.labelled import class_name
from ...detect import Model
from ...detect.contacts import Selection
from ...detect.model import CARD, GRAPH
from ...detect.pipeline import result_of
from ...detect.rcnn.losses import Truth, detection_losses
from ...detect.rcnn.migration import from_format_1
from ...detect.rcnn.network import FasterRcnn
from ...detect.rcnn.presets import SAME_WEIGHTS, build_network
from ...detect.runtime import onnx_runtime
from ...detect.weights import load_network, save_network
from ...errors import SonarError
from ...evaluation.scoring import Outcome, class_scores
from ...networks.int8 import quantise
from ...networks.weights import State
from ...networks.whole_batch import normal_noise, synchronise
from ...settings.options import DetectOptions
from ...sim import Simulator
from ...sim.batch import Stream, simulated_pings
from ...sim.shapes.catalogue import SHAPES
from ...sonar import OBJECT
from ...system.names import unknown_name
from .. import distributed
from ..loop import CHECKPOINT, Machine, Task, check_folder, train
from ..optimiser import Optimiser
from .batches import DetectorBatches
from .recipe import DetectorRecipe
from .sources import LabelledFrames, SimulatedScenes, Source, model_classes, training_simulator

# A new class's logit starts this far below that of `object`.
_NEW_CLASS_LOGIT_DROP = 3.0
_MUON_WEIGHT_DECAY = 0.05
_MAX_GRADIENT_NORM = 5.0
# Quantisation to int8 measures the activations' ranges on this many canvases.
_CALIBRATION_CANVASES = 48


def _for_classes(
    state: State, old: Sequence[str], new: Sequence[str], *, has_objectness: bool
) -> State:
    """Returns the weights with the classifier's outputs changed from `old` classes to `new` ones.

    A known class keeps its output. A new class starts a little below `object`, which is what the
    network called it before. In weights without objectness, the background's output takes the part
    of `object`.
    """
    state = dict(state)
    for part in ("weight", "bias"):
        predictor, named = state[f"predictor.{part}"], state[f"classifier.{part}"]
        unnamed = named[-1:]
        if not has_objectness:
            unnamed = predictor[:1]
            state[f"predictor.{part}"] = torch.cat([named.mean(0, True) - unnamed, predictor[1:]])
        rows = [old.index(name) if name in old else -1 for name in new]
        state[f"classifier.{part}"] = torch.cat([named, unnamed])[rows]
    is_new = [name not in (*old, OBJECT) for name in new]
    state["classifier.bias"] -= _NEW_CLASS_LOGIT_DROP * torch.tensor(is_new)
    return state


def _check_names(recipe: DetectorRecipe, classes: Sequence[str], layers: Sequence[str]) -> None:
    """Raises `SonarError` if the recipe names an unknown class or layer, which would do nothing.

    Any built-in shape is allowed, since flags may have taken it out of the recipe's targets.
    """
    known = [*classes, *SHAPES]
    for key in ("thresholds", "sure_scores", "sizes", "min_visibility"):
        for name in getattr(recipe, key).keys() - known:
            raise SonarError(f"{key}: {unknown_name('class', name, known)}")
    for start in recipe.frozen:
        if not any(layer.startswith(start) for layer in layers):
            parts = {".".join(layer.split(".")[: start.count(".") + 1]) for layer in layers}
            raise SonarError(f"frozen: {unknown_name('layer', start, sorted(parts))}")


def initial_network(recipe: DetectorRecipe, classes: Sequence[str]) -> FasterRcnn:
    """Returns the network that training starts from, with the recipe's layers frozen.

    Its weights are new, or those of `start_from` fitted to `classes`. Raises `SonarError` if that
    model has another preset, or if the recipe names an unknown class or layer.
    """
    torch.manual_seed(recipe.seed)
    imagenet = recipe.imagenet and not recipe.start_from
    network = build_network(recipe.preset, len(classes), imagenet=imagenet)
    _check_names(recipe, classes, [name for name, _ in network.named_parameters()])
    if recipe.start_from:
        model = Model.load(recipe.start_from)
        if model.preset != recipe.preset and not {model.preset, recipe.preset} <= SAME_WEIGHTS:
            raise SonarError(f"{recipe.start_from} has preset {model.preset}, not {recipe.preset}")
        state = load_network(model).state_dict()
        state = _for_classes(state, model.classes, classes, has_objectness=model.has_objectness)
        network.load_state_dict(state)
    for name, parameter in network.named_parameters():
        parameter.requires_grad_(not name.startswith(recipe.frozen))
    return network


def _with_intensity_jitter(close_ups: Tensor) -> Tensor:
    """Returns close-ups (crops, count, side, side) with a random gamma, gain, contrast and noise.

    The network sees each close-up several times, so it should look different each time.
    """
    shape, device = close_ups.shape, close_ups.device
    gamma, gain, contrast, noise = normal_noise((4, *shape[:2], 1, 1), device, batch_axis=1)
    shown = (close_ups / 255) ** (0.2 * gamma).exp() * (0.12 * gain).exp()
    # Contrast mostly rises: a real object is often the brightest in its ping, which few objects
    # in a crowded simulated scene can be.
    shown = torch.lerp(shown.mean((2, 3), keepdim=True), shown, (0.2 + 0.25 * contrast).exp())
    return 255 * (shown * (1 + 0.1 * noise * normal_noise(shape, device))).clamp(0, 1)


class DetectorTask(Task):
    """Trains a Faster R-CNN on the batches of `data`: on crops, and then on whole canvases."""

    network: FasterRcnn

    def __init__(
        self, recipe: DetectorRecipe, machine: Machine, network: FasterRcnn, data: DetectorBatches
    ) -> None:
        self._recipe, self._workers, self.data = recipe, machine.workers, data
        synchronise(network, machine.device, enabled=recipe.synchronised)
        super().__init__(network, machine.device)
        usual = _MUON_WEIGHT_DECAY if recipe.optimiser == "muon" else 0.0
        decay = usual if recipe.weight_decay is None else recipe.weight_decay
        settings = recipe.optimiser, recipe.learning_rate, decay
        self.optimisers = [Optimiser(self.network.parameters(), *settings)]

    def from_format_1(self, stored: State) -> State:
        """Converts the weights in a checkpoint of format 1.

        That format's classes lack `object`, unless the labels had a class of that name.
        """
        state = from_format_1(stored, self.network.state_dict())
        new = [*map(str, range(self.network.classifier.out_features - 1)), OBJECT]
        old = new[: len(state["classifier.bias"])]
        return _for_classes(state, old, new, has_objectness=False)

    def batches(self, first_step: int) -> Iterator[tuple[Any, ...]]:
        """Yields each step's batch, followed by a flag that says whether it is a finishing step."""
        batches = self.data.from_step(first_step, self._workers)
        numbered = enumerate(batches, first_step)
        return ((*batch, step >= self._recipe.steps) for step, batch in numbered)

    def train_step(self, *batch: Any) -> dict[str, Tensor]:
        images, outlines, labels, salience, *extra, finishing = batch
        if extra:
            extra = [_with_intensity_jitter(extra[0]).flatten(0, 1)[:, None], extra[1].flatten()]
        # Whole canvases are mostly blank, so normalisation keeps the crops' statistics.
        self.network.train(not finishing)
        images = images.to(torch.float32, memory_format=torch.channels_last)
        with self.autocast():
            truth = Truth(outlines, labels, salience)
            losses = detection_losses(self.network, images, truth, self._recipe.proposals, *extra)
        self.optimisers[0].minimise(torch.stack(list(losses.values())).sum(), _MAX_GRADIENT_NORM)
        return losses


def save_detector(
    task: DetectorTask, recipe: DetectorRecipe, classes: Sequence[str], folder: Path
) -> Model:
    """Writes the trained network's weights and ONNX graph into `folder`, and returns its model.

    The caller writes the card, which marks the folder as finished.
    """
    model = Model(folder, recipe.preset, tuple(classes), recipe.canvas)
    scoring = {key: getattr(recipe, key) for key in ("thresholds", "sure_scores", "sizes")}
    model = replace(model, recipe=recipe.as_json(), **scoring)
    save_network(task.network, model, half=recipe.half_weights)
    if recipe.int8:
        samples = task.data.croppers(np.random.default_rng(recipe.seed), whole=True)
        canvases = (each.image[None, None].astype(np.float32) for each in samples)
        quantise(folder / GRAPH, itertools.islice(canvases, _CALIBRATION_CANVASES))
    return model


def with_simulated_scores(model: Model, simulator: Simulator, scenes: int, workers: int) -> Model:
    """Returns the model with its scores on `scenes` unseen simulated scenes, for its card."""
    if not scenes:
        return model
    run, threshold = onnx_runtime(model), DetectOptions.min_score
    select = Selection(model, model.classes, threshold)
    named = [name for name in simulator.classes if name != OBJECT]
    by_class, any_class = [], []
    frames = simulated_pings(simulator, (Stream.MODEL_CARD,), scenes, workers)
    for frame in tqdm(frames, "scoring", scenes, unit="scene"):
        result = result_of(frame.ping, select, run)
        by_class.append(Outcome.by_class(result, frame.annotations, named))
        any_class.append(Outcome.any_class(result, frame.annotations))
    scores = {name: class_scores(by_class, class_name(name), threshold) for name in named}
    scores[OBJECT] = class_scores(any_class, OBJECT, threshold)
    return replace(model, scores={"unseen simulated scenes": {"frames": scenes, "classes": scores}})


def train_detector(recipe: DetectorRecipe, folder: Path, machine: Machine) -> Model:
    """Trains a detector into `folder`, and returns its model.

    An unfinished run in `folder` is resumed. The card is written last.
    """
    check_folder(folder, recipe, CARD)
    torch.set_num_threads(machine.threads)
    real_share = recipe.labelled.share if recipe.labelled else 0
    simulator = training_simulator(recipe) if real_share < 1 else None
    classes = model_classes(simulator.classes if simulator else [])
    sources: list[tuple[Source, float]] = []
    if recipe.labelled:
        frames = LabelledFrames(recipe, recipe.labelled, classes)
        classes, sources = frames.classes, [(frames, real_share)]
    if simulator:
        sources.insert(0, (SimulatedScenes(recipe, machine, simulator, classes), 1 - real_share))
    network = initial_network(recipe, classes)
    task = DetectorTask(recipe, machine, network, DetectorBatches(recipe, sources))
    train(task, recipe, folder, machine.save_seconds)
    if not distributed.is_main_process():
        return Model(folder, recipe.preset, tuple(classes), recipe.canvas)

    model = save_detector(task, recipe, classes, folder)
    if simulator and not recipe.style:
        model = with_simulated_scores(model, simulator, recipe.test_scenes, machine.workers)
    model.write_card()
    (folder / CHECKPOINT).unlink(missing_ok=True)
    return model
