"""`sonar-synth train`."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from ..errors import SonarError
from ..options import GeometryOptions
from ..resources import shipped
from ..training.recipe import DetectorRecipe, Labelled
from .flags import given


def _named_recipe(name: str | None) -> DetectorRecipe:
    if name is None:
        return DetectorRecipe()
    known = {path.stem: path for path in (shipped("config") / "recipes").glob("*.yaml")}
    path = known.get(name, Path(name))
    if not path.is_file():
        raise SonarError(f"there is no recipe {name!r}: give a file, or {', '.join(sorted(known))}")
    return DetectorRecipe.read(path)


def _recipe(args: Namespace) -> DetectorRecipe:
    recipe = _named_recipe(args.recipe)
    labelled, geometry = recipe.labelled, given(args, GeometryOptions)
    simulation = recipe.simulation.changed(targets=args.target)
    if args.data or labelled:
        labelled = (labelled or Labelled(folders=args.data)).changed(
            folders=args.data,
            format=args.format,
            map=args.map and dict(args.map),
            classes=args.classes,
            geometry=geometry or None,
            share=0.5 if args.target and not labelled else None,
        )
    elif args.format or args.map or args.classes or args.layout or args.near or args.mirror:
        raise SonarError("flags about labels and layout need --data")
    else:
        simulation = simulation.changed(fov=args.fov, range=args.range)
    flags = ("preset", "start_from", "steps", "batch", "seed")
    changes = {name: getattr(args, name) for name in flags}
    return recipe.changed(simulation=simulation, labelled=labelled, **changes)


def run(args: Namespace) -> None:
    recipe = _recipe(args)
    from ..training.detector import train_detector

    model = train_detector(
        recipe,
        args.out,
        device=args.device or "auto",
        workers=args.workers,
        save_seconds=args.save_seconds,
    )
    print(f"wrote {model.folder}, which finds {', '.join(model.classes)}")
