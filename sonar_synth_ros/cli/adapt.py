"""Implements `sonar-synth adapt`."""

import shlex
from argparse import Namespace
from functools import partial

from ..detect import Model
from ..errors import SonarError
from ..networks.devices import choose_device
from ..settings.options import GeometryOptions
from ..sonar import OBJECT
from ..training import distributed
from ..training.adapt.recipe import AdaptRecipe
from ..training.adapt.rounds import Adaptation
from ..training.loop import Machine
from .flags import given
from .train import earlier_run, labelled_by_flags, recipe_by_flags

# The share of the training pictures that `--labels` gets, unless the recipe sets its own.
_LABELLED_SHARE = 0.65


def _recipe(args: Namespace) -> AdaptRecipe:
    """Returns the recipe that the flags ask for, fitted to the model that it starts from."""
    recipe = recipe_by_flags(AdaptRecipe, args, "adapt", args.recipe)
    geometry = given(args, GeometryOptions) or None
    recipe = recipe.changed(recordings=args.recording, geometry=geometry)
    if args.labels or recipe.labelled:
        share = None if recipe.labelled else _LABELLED_SHARE
        recipe = recipe.changed(labelled=labelled_by_flags(recipe, args.labels, share, args))
    elif args.format or args.map or args.classes:
        raise SonarError("flags about labels need --labels")
    elif not recipe.recordings:
        raise SonarError("give frames of your sonar: --recording, or --labels")
    if not (args.target or args.recipe):
        raise SonarError("say what to find: --target NAME=MESH_FILE, or a built-in shape's name")
    if earlier_run(AdaptRecipe, args.out):
        return recipe
    start = Model.load(recipe.start_from)
    recipe = recipe.changed(preset=start.preset, canvas=start.canvas)
    sizes = {name: size for name, size in start.sizes.items() if name in recipe.simulation.targets}
    # The classes are learnt anew, so only the threshold of objectness still applies.
    thresholds = {name: score for name, score in start.thresholds.items() if name == OBJECT}
    return recipe.changed(sizes=sizes | recipe.sizes, thresholds=thresholds | recipe.thresholds)


def _adapt(adaptation: Adaptation, device: str, workers: int | None, save_seconds: int) -> None:
    """Runs the adaptation in one process of the distributed training, and prints the result."""
    if model := adaptation.run(Machine.choose(device, workers, save_seconds)):
        print(f"wrote {model.folder}, which finds {', '.join(model.classes)}. Fly it with")
        folder = shlex.quote(str(model.folder.resolve()))
        print(f"  ros2 launch sonar_synth_ros detect.launch.py model:={folder}")


def run(args: Namespace) -> None:
    """Draws the preview sheet and then, unless `--preview` is given, adapts the detector."""
    recipe, device = _recipe(args), choose_device(args.device or "auto")
    with distributed.process_group(device):
        adaptation = Adaptation(recipe, args.out)
        distributed.agree(len(adaptation.classes), "the classes")
        if distributed.is_main_process():
            print(f"look at {adaptation.preview()}: the objects should look like yours", flush=True)
        if args.preview:
            return
        job = partial(_adapt, adaptation, device, args.workers, args.save_seconds)
        if device == "cpu" and args.workers is None:
            distributed.run_on_every_core(job, (recipe.batch, recipe.finishing_batch))
        else:
            job()
