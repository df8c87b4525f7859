"""Implements `sonar-synth train`, and builds recipes from flags for it and for `adapt`."""

import re
from argparse import Namespace
from pathlib import Path
from typing import Any, TypeVar

from ..errors import SonarError
from ..settings.options import GeometryOptions
from ..sim import SimConfig
from ..style.model import STYLE_NAME
from ..system.reading import read_yaml
from ..system.shipped import find_named, shipped_settings
from ..training import distributed
from ..training.detector.recipe import DetectorRecipe, Labelled
from ..training.loop import Machine, stored_recipe
from ..training.recipe import Recipe
from ..training.style.recipes import RefinerRecipe, StyleBankRecipe, StyleRecipe
from .flags import given

Kind = TypeVar("Kind", bound=Recipe)
Style = TypeVar("Style", bound=StyleRecipe)
# A user's recipe is merged into these sections key by key.
_SECTIONS = "simulation", "augmentation", "labelled"
# Each of these flags sets the recipe's field of the same name.
_OVERRIDES = ("preset", "start_from", "steps", "batch", "seed", "style", "method", "topic")
# The share of the training pictures that `--data` gets when `--target` or `--style` is given too.
_MIXED_SHARE = 0.5


def _merged(base: dict[str, Any], changes: Any) -> Any:
    """Returns a recipe's values with `changes` applied to them.

    Sections are merged key by key. Tables by class, such as `spans`, are replaced whole.
    """
    if not isinstance(changes, dict):
        return changes
    given = {key: value for key, value in changes.items() if value is not None}
    sections = (key for key in _SECTIONS if isinstance(base.get(key), dict) and key in given)
    return base | given | {key: _merged(base[key], given[key]) for key in sections}


def _is_of_this_release(stored: dict[str, Any], kind: type[Recipe]) -> bool:
    """Returns whether a stored recipe has every key that this release declares.

    A stored recipe has every key of the release that wrote it, and each release has added some.
    """
    sections = (kind, stored), (SimConfig, stored["simulation"])
    return all(each.name in keys for settings, keys in sections for each in settings.declared())


def earlier_run(kind: type[Recipe], folder: Path) -> dict[str, Any] | None:
    """Returns the recipe of a run that an earlier release left unfinished in `folder`, if any."""
    path = stored_recipe(folder)
    stored = path and read_yaml(path)
    is_whole = isinstance(stored, dict) and isinstance(stored.get("simulation"), dict)
    return stored if stored and is_whole and not _is_of_this_release(stored, kind) else None


def recipe_by_flags(kind: type[Kind], args: Namespace, what: str, name: str | None) -> Kind:
    """Returns the named recipe, changed by the flags that map straight onto its fields.

    `name` is a YAML file, or a shipped recipe in `config/recipes/<what>`. What the recipe and flags
    leave open comes from the defaults. If an earlier release left a run unfinished in `--out`, it
    comes from that run, since that release had other defaults and shipped recipes.
    """
    known = shipped_settings(f"recipes/{what}")
    path = None if name is None else find_named("recipe", name, known)
    values = read_yaml(known["default"]) if "default" in known else {}
    if earlier := earlier_run(kind, args.out):
        values, path = earlier, None if name in known else path
    if path:
        values = _merged(values, read_yaml(path) or {})
    recipe = kind.checked(values, path or what)
    sensor = getattr(args, "sensor", None)
    simulation = recipe.simulation.changed(targets=args.target, sensor=sensor)
    return recipe.changed(simulation=simulation, **{n: getattr(args, n, None) for n in _OVERRIDES})


def labelled_by_flags(
    recipe: DetectorRecipe, folders: list[str] | None, share: float | None, args: Namespace
) -> Labelled:
    """Returns the recipe's `labelled` section, changed by the flags about labels and geometry.

    `folders` and `share` replace the section's own, unless they are None.
    """
    return (recipe.labelled or Labelled(folders=tuple(folders or ()))).changed(
        folders=folders,
        format=args.format,
        map=args.map and dict(args.map),
        classes=args.classes,
        geometry=given(args, GeometryOptions) or None,
        share=share,
    )


def _detector_recipe(args: Namespace) -> DetectorRecipe:
    recipe = recipe_by_flags(DetectorRecipe, args, args.what, args.recipe)
    geometry = given(args, GeometryOptions)
    if args.data or recipe.labelled:
        mixed = (args.target or args.style) and not recipe.labelled
        share = _MIXED_SHARE if mixed else None
        return recipe.changed(labelled=labelled_by_flags(recipe, args.data, share, args))
    simulated = {"fov", "range_min", "range_max"}
    if args.format or args.map or args.classes or geometry.keys() - simulated:
        raise SonarError("flags about labels and layout need --data")
    return recipe.changed(simulation=recipe.simulation.changed(fov=args.fov, range=args.range))


def _style_recipe(kind: type[Style], args: Namespace) -> Style:
    """Returns a style's recipe. Each `--frames` is NAME=INPUT, or an input that lends its name."""
    styles: dict[str, list[str]] = {}
    for text in args.frames or ():
        named = None if Path(text).exists() else re.fullmatch(f"({STYLE_NAME})=(.+)", text)
        name, source = named.groups() if named else (Path(text).resolve().stem, text)
        styles.setdefault(re.sub(r"[^\w.-]+|^\W+", "_", name), []).append(source)
    recipe = recipe_by_flags(kind, args, args.what, args.recipe)
    return recipe.changed(
        styles=styles or None,
        content=args.content and str(args.content),
        geometry=given(args, GeometryOptions) or None,
        simulation=recipe.simulation.changed(fov=args.fov),
    )


def _train(args: Namespace, machine: Machine) -> str:
    """Trains the chosen kind of model, and returns the line that tells the user of it."""
    if args.what == "detector":
        from ..training.detector.trainer import train_detector

        model = train_detector(_detector_recipe(args), args.out, machine)
        return f"wrote {model.folder}, which finds {', '.join(model.classes)}"
    if args.what == "stylebank":
        from ..training.style.stylebank import train_stylebank

        style = train_stylebank(_style_recipe(StyleBankRecipe, args), args.out, machine)
    else:
        from ..training.style.refiner import train_refiner

        style = train_refiner(_style_recipe(RefinerRecipe, args), args.out, machine)
    uses = (f"--style {style.folder}:{name}" for name in style.styles)
    return f"wrote {style.folder}: use it with {' or '.join(uses)}"


def run(args: Namespace) -> None:
    """Trains a detector, a StyleBank or a refiner, alone or as one process under `torchrun`."""
    machine = Machine.choose(args.device or "auto", args.workers, args.save_seconds)
    with distributed.process_group(machine.device):
        outcome = _train(args, machine)
        if distributed.is_main_process():
            print(outcome)
