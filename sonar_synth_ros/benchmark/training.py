"""Training, for each picture. Ours makes its pictures as it goes, and the baselines do not."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import torch

from ..parallel import cores
from ..training.batches import DetectorBatches
from ..training.detector import DetectorTask, first_network
from ..training.loop import Machine, Task
from ..training.recipe import DetectorRecipe
from ..training.refiner import RefinerTask
from ..training.sources import SimulatedScenes, training_simulator
from ..training.style_recipes import RefinerRecipe, StyleBankRecipe
from ..training.stylebank import StyleBankTask
from . import peers, samples
from .bench import USUAL_SIZE, Bench, Job

_PINGS = 8
# The batch of the baselines, which take seconds a picture.
_FEW = 2


def _steps(task: Task, count: int) -> Job:
    batches = task.batches(0)
    return lambda: [task.learn(*next(batches)) for _ in range(count)]


def _detector(bench: Bench, machine: Machine) -> None:
    recipe = DetectorRecipe(steps=10**5)
    simulator = training_simulator(recipe)
    scenes = SimulatedScenes(recipe, machine, simulator, simulator.classes)
    network, data = first_network(recipe, simulator.classes), DetectorBatches(recipe, [(scenes, 1)])
    # A whole block of batches, since they are made a block at a time.
    block = min(24, bench.frames)
    ours = _steps(DetectorTask(recipe, machine, network, data), block)
    torch.set_num_threads(cores())
    stock = bench.milliseconds({"": peers.stock_training_step(_FEW, recipe.crop)})[""]
    times = {"stock MobileNet FPN": stock / _FEW}
    bench.compare("train detector", None, ours, {}, each=block * recipe.batch, known=times)

    (settings := bench.folder / "recipe.yaml").write_text("test_scenes: 0\nfinishing_share: 0")

    def words(steps: int) -> list[object]:
        flags = "--steps", steps, "--device", "cpu", "--out", bench.folder / f"detector{steps}"
        return ["train", "detector", "--recipe", settings, *flags]

    length = max(1, bench.frames // 8)
    bench.command("train detector", None, words, times, length=length, each=recipe.batch)


def _style(
    bench: Bench,
    kind: str,
    make: Callable[..., Task],
    recipe: type[RefinerRecipe | StyleBankRecipe],
) -> None:
    frames = samples.write_array(bench.folder / f"{kind}.npy", USUAL_SIZE)
    light = recipe(styles={"any": (str(frames),)}, pings=_PINGS)
    cycle = light.style_steps + 1 if isinstance(light, StyleBankRecipe) else 1
    paper = _steps(make(light.changed(preset="paper", batch=_FEW)), cycle)
    times = {"the paper's network": bench.milliseconds({"": paper})[""] / cycle / _FEW}
    ours = _steps(make(light), cycle)
    bench.compare(f"train {kind}", None, ours, {}, each=cycle * light.batch, known=times)
    (settings := bench.folder / "recipe.yaml").write_text(f"pings: {_PINGS}")

    def words(steps: int) -> list[object]:
        flags = "--steps", steps, "--device", "cpu", "--out", bench.folder / f"{kind}{steps}"
        return ["train", kind, "--recipe", settings, "--frames", frames, *flags]

    length = max(1, bench.frames // 33)
    bench.command(f"train {kind}", None, words, times, length=length, each=light.batch)


def run(bench: Bench) -> None:
    machine = Machine.choose("cpu", workers=0)
    _style(bench, "refiner", partial(RefinerTask, machine=machine), RefinerRecipe)
    _style(bench, "stylebank", partial(StyleBankTask, machine=machine, old=None), StyleBankRecipe)
    _detector(bench, machine)
